#include "execution/scan.h"

#include "common/collections.h"
#include "eval/constraints.h"
#include "execution/split_batches.h"
#include "runtime/steps.h"

namespace bowstring {
namespace {

// What to test, and which columns to keep of the rows that pass.
struct FilterSpec {
  FilterSpec(SQLSchema from, ExprPtr condition, const RowRequest& request)
      : input(std::move(from)),
        output(request.Among(input)),
        predicate(std::move(condition)),
        runtime_filters(request.runtime_filters),
        kept(Map(output.fields(),
                 [&](const SQLField& field) -> size_t { return input.IndexOf(field.id()); })) {}

  RowFilter MakeFilter() const {
    RowFilter filter(predicate, input);
    for (const RuntimeFilter& runtime : runtime_filters)
      filter.AddRuntimeFilter(input.IndexOf(runtime.column), runtime.filter);
    return filter;
  }

  Result<SinkResult> Pass(RowFilter* filter, LazyBatch* rows, const BatchConsumer& emit) const {
    RETURN_IF_ERROR(filter->Apply(rows));
    if (rows->size() == 0) return SinkResult::kNeedsMore;
    ASSIGN_OR_RETURN(Batch batch, rows->Columns(kept));
    return emit(std::move(batch));
  }

  SQLSchema input;
  SQLSchema output;
  ExprPtr predicate;
  std::vector<RuntimeFilter> runtime_filters;
  std::vector<size_t> kept;
};

// Keeps the time of decoding apart from that of the filter which asks for it.
class ProfiledCursor : public ScanCursor {
 public:
  ProfiledCursor(std::unique_ptr<ScanCursor> cursor, NodeProfile* profile)
      : cursor_(std::move(cursor)), profile_(profile) {}

  Result<std::optional<size_t>> NextMorsel() override {
    const ScopedTimer timer(profile_);
    return cursor_->NextMorsel();
  }

  Result<size_t> NextBatch(size_t batches) override {
    const ScopedTimer timer(profile_);
    ASSIGN_OR_RETURN(const size_t size, cursor_->NextBatch(batches));
    profile_->rows += static_cast<int64_t>(size);
    return size;
  }

  Result<Vector> Read(size_t column, std::optional<Selection> rows) override {
    const ScopedTimer timer(profile_);
    return cursor_->Read(column, rows);
  }

 private:
  std::unique_ptr<ScanCursor> cursor_;
  NodeProfile* profile_;
};

class ScanSource : public Source {
 public:
  ScanSource(std::unique_ptr<TableScan> scan, FilterSpec filtering, const TaskContext& query,
             NodeProfile* profile)
      : scan_(std::move(scan)),
        filtering_(std::move(filtering)),
        query_(query),
        profile_(profile) {}
  ScanSource(const ScanSource&) = delete;
  ScanSource& operator=(const ScanSource&) = delete;
  ~ScanSource() override {
    if (profile_ == nullptr) return;
    std::vector<std::string> notes =
        Map(filtering_.runtime_filters, [&](const RuntimeFilter& test) {
          return "run-time filter on " +
                 filtering_.input.field(filtering_.input.IndexOf(test.column)).name();
        });
    if (std::string skipped = scan_->DescribeSkipped(); !skipped.empty())
      notes.push_back(std::move(skipped));
    profile_->note = JoinTexts(notes);
  }

  size_t most_morsels() const override { return scan_->morsel_count(); }

  Result<std::unique_ptr<Worker>> MakeWorker() override {
    ASSIGN_OR_RETURN(auto cursor, scan_->MakeCursor());
    if (profile_ != nullptr) cursor = std::make_unique<ProfiledCursor>(std::move(cursor), profile_);
    return std::make_unique<Reader>(this, std::move(cursor));
  }

 private:
  class Reader : public Worker {
   public:
    Reader(const ScanSource* source, std::unique_ptr<ScanCursor> cursor)
        : source_(*source), cursor_(std::move(cursor)), filter_(source->filtering_.MakeFilter()) {}

    Result<std::optional<size_t>> NextMorsel() override { return cursor_->NextMorsel(); }

    // Where the filter keeps few rows, a window spans several batches, so that what is passed on
    // is not tiny. Each batch costs every operator a few microseconds.
    Result<SinkResult> Produce(const BatchConsumer& emit) override {
      const size_t batch_size = source_.query_.batch_size();
      const size_t most_batches = std::min<size_t>(8, kStepsPerStop / batch_size);
      const BatchConsumer emit_sliced = Slicing(std::cref(emit), batch_size);
      for (;;) {
        RETURN_IF_ERROR(source_.query_.CheckRunning());
        ASSIGN_OR_RETURN(const size_t size, cursor_->NextBatch(batches_));
        if (size == 0) return SinkResult::kNeedsMore;
        source_.query_.CountScanned(size);
        LazyBatch rows(cursor_.get(), source_.filtering_.input.num_fields(), size);
        RETURN_IF_FINISHED(source_.filtering_.Pass(&filter_, &rows, emit_sliced));
        // A morsel may be a whole stream, which must not run on after a LIMIT or a failure.
        if (rows.size() == 0) RETURN_IF_FINISHED(emit(Batch()));
        const size_t fitting = 3 * size / (4 * rows.size() + 1);
        batches_ = std::clamp<size_t>(fitting, 1, std::min(2 * batches_, most_batches));
      }
    }

   private:
    const ScanSource& source_;
    std::unique_ptr<ScanCursor> cursor_;
    RowFilter filter_;
    size_t batches_ = 1;
  };

  std::unique_ptr<TableScan> scan_;
  FilterSpec filtering_;
  const TaskContext& query_;
  NodeProfile* profile_;
};

}  // namespace

std::vector<SQLField> RowRequest::Among(const SQLSchema& schema) const {
  std::vector<SQLField> fields;
  std::ranges::copy_if(schema.fields(), std::back_inserter(fields),
                       [&](const SQLField& f) { return columns.contains(f.id()); });
  return fields;
}

const TablePtr& ScannedVersion(const plan::Scan& scan, const TaskContext& query) {
  const auto pinned = query.snapshot().find(scan.table.get());
  return pinned != query.snapshot().end() ? pinned->second : scan.table;
}

Result<Pipeline> OpenScan(const plan::Scan& scan, const ExprPtr& predicate,
                          const RowRequest& request, const TaskContext& query, NodeProfile* profile,
                          RowSpan rows) {
  const FilterSpec filtering(SQLSchema(scan.fields), predicate, request);
  ScanSpec spec{.columns = scan.columns,
                .filters = ConstraintsOf(predicate, filtering.input),
                .limit = request.limit};
  for (const RuntimeFilter& filter : filtering.runtime_filters) {
    spec.runtime_filters.push_back({static_cast<size_t>(filtering.input.IndexOf(filter.column)),
                                    [values = filter.filter] { return values->AsConstraint(); }});
  }
  spec.rows = rows;
  ASSIGN_OR_RETURN(auto opened, ScannedVersion(scan, query)->Scan(spec, query));
  return Pipeline(std::make_shared<ScanSource>(std::move(opened), filtering, query, profile),
                  filtering.output);
}

void AddFilter(Pipeline* pipeline, const ExprPtr& predicate, const RowRequest& request) {
  const auto filtering = std::make_shared<const FilterSpec>(pipeline->schema(), predicate, request);
  pipeline->Add(
      [filtering](BatchConsumer next) -> BatchConsumer {
        return [filtering, filter = std::make_shared<RowFilter>(filtering->MakeFilter()),
                next = std::move(next)](const Batch& batch) {
          LazyBatch rows(batch);
          return filtering->Pass(filter.get(), &rows, next);
        };
      },
      filtering->output);
}

}  // namespace bowstring
