// A vectorized interpreter. The expressions become a DAG of steps, one for each distinct
// subexpression, and a step is computed for a whole batch at once and then remembered. CASE and
// COALESCE compute a branch only for the rows that reach it, so a row raises no error in a branch
// that it does not take. A step that depends on one dictionary column is computed for the
// dictionary's entries, and that result serves every batch with the same dictionary.
#include "eval/evaluator.h"

#include <optional>
#include <ranges>
#include <unordered_map>

#include "common/collections.h"
#include "eval/lambda_evaluator.h"
#include "eval/logic.h"
#include "plan/expr_util.h"
#include "runtime/cancellation.h"
#include "runtime/recursion.h"
#include "vector/select.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using Rows = std::vector<RowIndex>;

constexpr int kNoColumn = -1;
constexpr int kSeveralColumns = -2;

// One distinct subexpression.
struct Step {
  ExprPtr expr;
  std::vector<size_t> args;
  // The input column that it depends on, if there is exactly one.
  int column = kNoColumn;
  std::unique_ptr<ValueSet> set;
  std::unique_ptr<LambdaEvaluator> lambda;
  // As an arg or as a root.
  size_t uses = 1;

  // The dictionary seen last, the rows seen of it, and the step's value for each of its entries.
  Vector dictionary;
  size_t dictionary_rows = 0;
  bool tried_entries = false;
  std::optional<Vector> by_entry;
};

// Some rows that steps are computed for: a batch, some rows of another frame, or the entries of
// one column's dictionary.
struct Frame {
  size_t size;
  const Batch* batch = nullptr;
  const Frame* parent = nullptr;
  Selection rows;
  const Vector* entries = nullptr;
  std::unordered_map<size_t, Vector> known;

  Frame Subset(Selection some) const { return {.size = some.size(), .parent = this, .rows = some}; }

  Vector Column(int index) const {
    if (entries != nullptr) return *entries;
    if (batch != nullptr) return batch->columns[index];
    CheckStackDepth();
    return Take(parent->Column(index), rows);
  }
};

// Builds a vector from pieces that each hold some of its rows.
class VectorAssembler {
 public:
  explicit VectorAssembler(size_t size) : sources_(size), open_(AllRows(size)) {}

  // The rows that have no value yet.
  Selection open() const { return open_; }

  // `positions` are ascending, among the open rows; `values` has a row for each.
  void Fill(Selection positions, Vector values) {
    if (positions.empty()) return;
    const RowIndex step = values.is_constant() ? 0 : 1;
    for (size_t i = 0; i < positions.size(); ++i) {
      sources_[std::exchange(open_[positions[i]], kNoRow)] = offset_ + (i * step);
    }
    size_t left = 0;
    for (const RowIndex row : open_) {
      open_[left] = row;
      left += row != kNoRow ? 1 : 0;
    }
    open_.resize(left);
    pieces_.push_back(values.is_constant() ? values.slots() : std::move(values));
    offset_ += pieces_.back().size();
  }

  Vector Finish() const { return Take(Concatenate(pieces_), sources_); }

 private:
  std::vector<Vector> pieces_;
  Rows sources_;
  Rows open_;
  RowIndex offset_ = 0;
};

Rows TrueRows(const Vector& booleans) {
  SelectionBuffer buffer;
  const size_t count = SelectTrue(booleans, buffer.Reserve(booleans.size()));
  return {buffer.data(), buffer.data() + count};
}

// As opposed to a limit, a cancellation or a fault of the program.
bool IsFaultOfValue(const Status& failure) {
  const ErrorCode code = Diagnostic::From(failure).code;
  return code == ErrorCode::kInvalidCast || code == ErrorCode::kOutOfRange ||
         code == ErrorCode::kDivisionByZero || code == ErrorCode::kInvalidArgument;
}

}  // namespace

class Evaluator::Impl {
 public:
  Impl(std::span<const ExprPtr> expressions, const SQLSchema& input) {
    std::unordered_map<ExprPtr, size_t, ExprHash, ExprEqual> seen;
    roots_ = Map(expressions, [&](const ExprPtr& e) { return Add(e, input, &seen); });
  }

  Result<Batch> Evaluate(const Batch& input) {
    Frame frame{.size = input.size, .batch = &input};
    ASSIGN_OR_RETURN(auto columns, TryMap(roots_, [&](size_t root) { return Get(root, frame); }));
    return Batch{std::move(columns), input.size};
  }

 private:
  template <typename Seen>
  size_t Add(const ExprPtr& e, const SQLSchema& input, Seen* seen) {
    if (const auto found = seen->find(e); found != seen->end()) {
      ++steps_[found->second].uses;
      return found->second;
    }
    CheckStackDepth();
    Step step{e};
    if (const auto* column = e->As<expr::Column>()) {
      step.column = input.IndexOf(column->id);
      if (step.column < 0)
        throw Failure(
            Error(ErrorCode::kInternal, "an expression uses a column that its input lacks")
                .ToStatus());
    }
    std::span<const ExprPtr> args = e->args();
    if (e->Is<expr::InList>()) {
      step.set = std::make_unique<ValueSet>(
          Map(args.subspan(1), [](const ExprPtr& item) { return *LiteralOf(item); }));
      args = args.first(1);
    } else if (e->Is<expr::Lambda>()) {
      step.lambda = std::make_unique<LambdaEvaluator>(e);
      args = step.lambda->inputs();
    }
    for (const ExprPtr& arg : args) {
      const int column = steps_[step.args.emplace_back(Add(arg, input, seen))].column;
      if (column != kNoColumn && column != step.column)
        step.column = step.column == kNoColumn ? column : kSeveralColumns;
    }
    if (e->is_volatile()) step.column = kSeveralColumns;
    steps_.push_back(std::move(step));
    return (*seen)[e] = steps_.size() - 1;
  }

  Result<Vector> Get(size_t index, Frame& frame) {
    Step& step = steps_[index];
    if (const Value* literal = LiteralOf(step.expr)) return literal->Repeat(frame.size);
    if (frame.batch != nullptr && step.expr->Is<expr::Column>()) return frame.Column(step.column);
    if (const auto found = frame.known.find(index); found != frame.known.end())
      return found->second;
    if (frame.parent != nullptr) {
      const auto found = frame.parent->known.find(index);
      if (found != frame.parent->known.end()) return Take(found->second, frame.rows);
    }
    CheckStackDepth();
    std::optional<Vector> values = ThroughDictionary(index, frame);
    if (!values) {
      ASSIGN_OR_RETURN(values, Compute(step, frame));
    }
    return frame.known[index] = std::move(*values);
  }

  // Computes a function of one dictionary column once for each entry, as soon as that is cheaper
  // than it would have been for the rows seen. Entries that no row uses must raise no error.
  std::optional<Vector> ThroughDictionary(size_t index, const Frame& frame) {
    Step& step = steps_[index];
    if (step.column < 0 || step.args.empty()) return std::nullopt;
    const Frame* root = &frame;
    while (root->parent != nullptr) root = root->parent;
    if (root->batch == nullptr || !root->batch->columns[step.column].is_dictionary())
      return std::nullopt;
    const Vector column = frame.Column(step.column);
    if (!column.SharesSlots(step.dictionary)) {
      step.dictionary = column.slots();
      step.dictionary_rows = 0;
      step.tried_entries = false;
      step.by_entry.reset();
    }
    step.dictionary_rows += frame.size;
    if (!step.tried_entries && 2 * step.dictionary_rows >= column.slot_count()) {
      step.tried_entries = true;
      Frame entries{.size = column.slot_count(), .entries = &step.dictionary};
      if (const Result<Vector> values = Get(index, entries); values.ok())
        step.by_entry = Flatten(*values);
    }
    return step.by_entry ? std::optional(column.WithSlots(*step.by_entry)) : std::nullopt;
  }

  Result<Vector> Compute(const Step& step, Frame& frame) {
    const BoundExpr& e = *step.expr;
    if (e.Is<expr::Column>()) return frame.Column(step.column);
    if (e.Is<expr::Case>()) return Case(step, frame);
    if (e.Is<expr::Coalesce>()) return Coalesce(step, frame);
    if (e.Is<expr::And>() || e.Is<expr::Or>()) return Connective(step, frame);
    if (e.Is<expr::Try>()) {
      std::vector<Vector> pieces;
      RETURN_IF_ERROR(Try(step, frame, AllRows(frame.size), &pieces));
      return pieces.size() == 1 ? std::move(pieces[0]) : Concatenate(pieces);
    }
    if (ContinuesChain(step)) return Chain(step, frame);
    ASSIGN_OR_RETURN(std::vector<Vector> args,
                     TryMap(step.args, [&](size_t arg) { return Get(arg, frame); }));
    return Apply(step, std::move(args), frame);
  }

  // Whether it is a function of a deep one, whose value nothing else needs.
  bool ContinuesChain(const Step& step) const {
    constexpr size_t kShallow = 16;
    const auto is_function = [](const ExprPtr& e) {
      return e->Is<expr::Call>() || e->Is<expr::Cast>();
    };
    if (step.expr->depth() <= kShallow || !is_function(step.expr)) return false;
    const Step& first = steps_[step.args[0]];
    return first.uses == 1 && !first.args.empty() && is_function(first.expr);
  }

  // `a + b + c + ...` in a loop, which keeps neither a stack nor the sums on the way.
  Result<Vector> Chain(const Step& last, Frame& frame) {
    std::vector<const Step*> links = {&last};
    while (ContinuesChain(*links.back())) links.push_back(&steps_[links.back()->args[0]]);
    ASSIGN_OR_RETURN(Vector value, Get(links.back()->args[0], frame));
    for (const Step* link : std::views::reverse(links)) {
      CheckCancelled();
      std::vector<Vector> args = {std::move(value)};
      for (const size_t arg : std::span(link->args).subspan(1)) {
        ASSIGN_OR_RETURN(args.emplace_back(), Get(arg, frame));
      }
      ASSIGN_OR_RETURN(value, Apply(*link, std::move(args), frame));
    }
    return value;
  }

  static Result<Vector> Apply(const Step& step, std::vector<Vector> args, const Frame& frame) {
    const BoundExpr& e = *step.expr;
    if (const auto* comparison = e.As<expr::Comparison>())
      return Compare(comparison->op, args[0], args[1]);
    if (e.Is<expr::Not>()) return Negate(args[0]);
    if (e.Is<expr::IsNull>()) return TestNull(args[0]);
    if (step.set) return step.set->Contains(args[0]);

    const auto* cast = e.As<expr::Cast>();
    const auto* call = e.As<expr::Call>();
    const bool is_volatile =
        call != nullptr ? call->function->is_volatile : step.lambda && e.is_volatile();
    const bool constant = !is_volatile && std::ranges::all_of(args, &Vector::is_constant);
    for (Vector& arg : args) {
      if (constant) arg = arg.slots();
      if (arg.is_dictionary()) arg = Flatten(arg);
    }
    const size_t size = constant ? 1 : frame.size;
    Vector values;
    if (const auto* field = e.As<expr::GetField>()) {
      values = FieldOf(args[0], field->index);
    } else if (e.Is<expr::MakeStruct>()) {
      values = Vector::Struct(std::move(args), size);
    } else if (step.lambda) {
      ASSIGN_OR_RETURN(values, WithSpan(step.lambda->Evaluate(args, size), e.span()));
    } else {
      const ScalarKernel& kernel = *(cast != nullptr ? cast->function : call->function)->scalar;
      ASSIGN_OR_RETURN(values, WithSpan(kernel.Evaluate(args, size), e.span()));
    }
    if (constant) return Vector::Constant(values, frame.size);
    return values;
  }

  Result<Vector> GetSome(size_t index, Frame& frame, Selection rows) {
    if (rows.size() == frame.size) return Get(index, frame);
    Frame subset = frame.Subset(rows);
    return Get(index, subset);
  }

  Result<Vector> Case(const Step& step, Frame& frame) {
    VectorAssembler result(frame.size);
    for (size_t i = 0; !result.open().empty(); i += 2) {
      const Selection open = result.open();
      const bool otherwise = i + 1 == step.args.size();
      Rows chosen;
      if (otherwise) {
        chosen = AllRows(open.size());
      } else {
        ASSIGN_OR_RETURN(const Vector condition, GetSome(step.args[i], frame, open));
        chosen = TrueRows(condition);
      }
      if (chosen.empty()) continue;
      const Rows rows = Map(chosen, [&](RowIndex position) { return open[position]; });
      ASSIGN_OR_RETURN(Vector values, GetSome(step.args[otherwise ? i : i + 1], frame, rows));
      if (rows.size() == frame.size) return values;
      result.Fill(chosen, std::move(values));
    }
    return result.Finish();
  }

  Result<Vector> Coalesce(const Step& step, Frame& frame) {
    ASSIGN_OR_RETURN(Vector first, Get(step.args[0], frame));
    if (first.validity() == nullptr) return first;
    VectorAssembler result(frame.size);
    for (size_t i = 0; !result.open().empty(); ++i) {
      ASSIGN_OR_RETURN(const Vector values, GetSome(step.args[i], frame, result.open()));
      const Rows chosen =
          i + 1 == step.args.size() ? AllRows(values.size()) : TrueRows(Negate(TestNull(values)));
      result.Fill(chosen, Take(values, chosen));
    }
    return result.Finish();
  }

  // A kernel does not say which row has failed, so the rows are halved, and a few are tried one by
  // one. A volatile value is tried only so, as a second try would favour the values that succeed.
  Status Try(const Step& step, Frame& frame, Selection rows, std::vector<Vector>* pieces) {
    constexpr size_t kFewRows = 16;
    if (rows.size() <= 1 || !step.expr->is_volatile()) {
      Result<Vector> values = GetSome(step.args[0], frame, rows);
      if (!values.ok() && !IsFaultOfValue(values.status())) return values.status();
      if (values.ok() || rows.size() <= 1 || step.column == kNoColumn) {
        pieces->push_back(values.ok() ? std::move(*values)
                                      : Vector::Nulls(step.expr->type(), rows.size()));
        return Status::OK();
      }
    }
    CheckCancelled();
    const size_t size = rows.size() <= kFewRows ? 1 : (rows.size() + 1) / 2;
    for (size_t first = 0; first < rows.size(); first += size) {
      const Selection some = rows.subspan(first, std::min(size, rows.size() - first));
      RETURN_IF_ERROR(Try(step, frame, some, pieces));
    }
    return Status::OK();
  }

  // Each term is computed for all rows, which is fastest. One that fails gets a second try, on
  // just the rows that the others leave unsettled.
  Result<Vector> Connective(const Step& step, Frame& frame) {
    const bool decisive = step.expr->Is<expr::Or>();
    std::optional<Vector> result;
    std::vector<size_t> failed;
    for (const size_t arg : step.args) {
      const Result<Vector> term = Get(arg, frame);
      if (!term.ok()) {
        failed.push_back(arg);
      } else {
        result = result ? Connect(decisive, *result, *term) : *term;
      }
    }
    if (!result) result = Value::Boolean(!decisive).Repeat(frame.size);
    for (const size_t arg : failed) {
      VectorAssembler term(frame.size);
      const Rows settled = TrueRows(decisive ? *result : Negate(*result));
      term.Fill(settled, Value::Boolean(decisive).Repeat(settled.size()));
      if (term.open().empty()) break;
      ASSIGN_OR_RETURN(Vector values, GetSome(arg, frame, term.open()));
      term.Fill(AllRows(term.open().size()), std::move(values));
      result = Connect(decisive, *result, term.Finish());
    }
    return *result;
  }

  std::vector<Step> steps_;
  std::vector<size_t> roots_;
};

Evaluator::Evaluator(std::span<const ExprPtr> expressions, const SQLSchema& input)
    : impl_(std::make_unique<Impl>(expressions, input)) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

Result<Batch> Evaluator::Evaluate(const Batch& input) { return impl_->Evaluate(input); }

Result<Value> EvaluateConstant(const ExprPtr& expression) {
  CheckCancelled();
  ASSIGN_OR_RETURN(const Batch result, Evaluator({&expression, 1}, {}).Evaluate({{}, 1}));
  return Value::FromRow(expression->type(), result.columns[0], 0);
}

}  // namespace bowstring
