#include "execution/scan.h"

#include "common/collections.h"
#include "eval/constraints.h"

namespace bowstring {
namespace {

// What to test, and which columns to keep of the rows that pass.
struct Sieve {
  Sieve(SQLSchema from, ExprPtr condition, const RowRequest& request)
      : input(std::move(from)),
        output(request.Among(input)),
        predicate(std::move(condition)),
        tests(request.tests),
        kept(Map(output.fields(),
                 [&](const SQLField& field) -> size_t { return input.IndexOf(field.id()); })) {}

  RowFilter MakeFilter() const {
    RowFilter filter(predicate, input);
    for (const RuntimeFilter& test : tests)
      filter.AddOptionalTest(input.IndexOf(test.column), test.test);
    return filter;
  }

  Result<SinkResult> Pass(RowFilter* filter, LazyBatch rows, const BatchConsumer& emit) const {
    RETURN_IF_ERROR(filter->Apply(&rows));
    if (rows.size() == 0) return SinkResult::kNeedsMore;
    ASSIGN_OR_RETURN(Batch batch, rows.Columns(kept));
    return emit(std::move(batch));
  }

  SQLSchema input;
  SQLSchema output;
  ExprPtr predicate;
  std::vector<RuntimeFilter> tests;
  std::vector<size_t> kept;
};

// Keeps the time of decoding apart from that of the filter which asks for it.
class ProfiledCursor : public ScanCursor {
 public:
  ProfiledCursor(std::unique_ptr<ScanCursor> cursor, NodeProfile* profile)
      : cursor_(std::move(cursor)), profile_(profile) {}

  Result<std::optional<size_t>> NextMorsel(std::span<const ColumnConstraint> constraints) override {
    const ScopedTimer timer(profile_);
    return cursor_->NextMorsel(constraints);
  }

  Result<size_t> NextWindow() override {
    const ScopedTimer timer(profile_);
    ASSIGN_OR_RETURN(const size_t size, cursor_->NextWindow());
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
  ScanSource(std::unique_ptr<TableScan> scan, Sieve sieve, const TaskContext& query,
             NodeProfile* profile)
      : scan_(std::move(scan)),
        sieve_(std::move(sieve)),
        constraints_(ConstraintsOf(sieve_.predicate, sieve_.input)),
        query_(query),
        profile_(profile) {}
  ScanSource(const ScanSource&) = delete;
  ScanSource& operator=(const ScanSource&) = delete;
  ~ScanSource() override {
    if (profile_ == nullptr) return;
    std::vector<std::string> notes = Map(sieve_.tests, [&](const RuntimeFilter& test) {
      return "run-time filter on " + sieve_.input.field(sieve_.input.IndexOf(test.column)).name();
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
        : source_(*source), cursor_(std::move(cursor)), filter_(source->sieve_.MakeFilter()) {}

    Result<std::optional<size_t>> NextMorsel() override {
      std::vector<ColumnConstraint> constraints = source_.constraints_;
      for (const RuntimeFilter& test : source_.sieve_.tests) {
        if (auto constraint = test.test->AsConstraint()) {
          constraint->column = source_.sieve_.input.IndexOf(test.column);
          constraints.push_back(std::move(*constraint));
        }
      }
      return cursor_->NextMorsel(constraints);
    }

    Result<SinkResult> Produce(const BatchConsumer& emit) override {
      for (;;) {
        RETURN_IF_ERROR(source_.query_.CheckRunning());
        ASSIGN_OR_RETURN(const size_t size, cursor_->NextWindow());
        if (size == 0) return SinkResult::kNeedsMore;
        source_.query_.CountScanned(size);
        RETURN_IF_FINISHED(source_.sieve_.Pass(
            &filter_, LazyBatch(cursor_.get(), source_.sieve_.input.num_fields(), size), emit));
      }
    }

   private:
    const ScanSource& source_;
    std::unique_ptr<ScanCursor> cursor_;
    RowFilter filter_;
  };

  std::unique_ptr<TableScan> scan_;
  Sieve sieve_;
  std::vector<ColumnConstraint> constraints_;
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

Result<Pipeline> OpenScan(const plan::Scan& scan, const ExprPtr& predicate,
                          const RowRequest& request, const TaskContext& query,
                          NodeProfile* profile) {
  ASSIGN_OR_RETURN(auto rows, scan.table->Scan(scan.columns, query));
  if (request.limit) rows->StopAfter(*request.limit);
  const Sieve sieve(SQLSchema(scan.fields), predicate, request);
  return Pipeline(std::make_shared<ScanSource>(std::move(rows), sieve, query, profile),
                  sieve.output);
}

void AddFilter(Pipeline* pipeline, const ExprPtr& predicate, const RowRequest& request) {
  const auto sieve = std::make_shared<const Sieve>(pipeline->schema(), predicate, request);
  pipeline->Add(
      [sieve](BatchConsumer next) -> BatchConsumer {
        return [sieve, filter = std::make_shared<RowFilter>(sieve->MakeFilter()),
                next = std::move(next)](const Batch& batch) {
          return sieve->Pass(filter.get(), LazyBatch(batch), next);
        };
      },
      sieve->output);
}

}  // namespace bowstring
