// A scalar, an aggregate and a table function.
#include <sstream>

#include <arrow/array.h>
#include <arrow/builder.h>

#include "example.h"

namespace {

arrow::Result<std::shared_ptr<arrow::Array>> Vowels(const arrow::RecordBatch& arguments) {
  const auto& words = static_cast<const arrow::StringArray&>(*arguments.column(0));
  arrow::Int64Builder counts;
  for (int64_t row = 0; row < words.length(); ++row) {
    ARROW_RETURN_NOT_OK(counts.Append(std::ranges::count_if(
        words.Value(row), [](char c) { return std::string_view("aeiou").find(c) < 5; })));
  }
  return counts.Finish();
}

class SumOfSquares : public bowstring::AggregateState {
 public:
  arrow::Status Update(const arrow::RecordBatch& rows) override {
    const auto& values = static_cast<const arrow::DoubleArray&>(*rows.column(0));
    for (int64_t row = 0; row < values.length(); ++row)
      sum_ += values.Value(row) * values.Value(row);
    return arrow::Status::OK();
  }
  arrow::Status Merge(const AggregateState& other) override {
    sum_ += static_cast<const SumOfSquares&>(other).sum_;
    return arrow::Status::OK();
  }
  arrow::Result<std::shared_ptr<arrow::Scalar>> Finish() const override {
    return arrow::MakeScalar(sum_);
  }

 private:
  double sum_ = 0;
};

arrow::Result<std::shared_ptr<bowstring::TableProvider>> Words(const bowstring::Parameters& given) {
  if (given.positional.size() != 1) return arrow::Status::Invalid("it takes one text");
  std::istringstream text(given.positional[0]->ToString());
  arrow::StringBuilder words;
  for (std::string word; text >> word;) ARROW_RETURN_NOT_OK(words.Append(word));
  ARROW_ASSIGN_OR_RAISE(auto column, words.Finish());
  return bowstring::TableProvider::FromArrow(
      arrow::Table::Make(arrow::schema({{"word", arrow::utf8()}}), {column}));
}

arrow::Status Run() {
  bowstring::SessionContext ctx;
  ARROW_RETURN_NOT_OK(ctx.RegisterFunction("vowels", {{arrow::utf8()}, arrow::int64(), Vowels}));
  ARROW_RETURN_NOT_OK(ctx.RegisterAggregate(
      "sum_of_squares",
      {{arrow::float64()}, arrow::float64(), [] { return std::make_unique<SumOfSquares>(); }}));
  ARROW_RETURN_NOT_OK(ctx.RegisterTableFunction("words", Words));
  const auto score = ctx.Sql("SELECT sum_of_squares(vowels(word)) FROM words('a loose bowstring')");
  return example::Check(score, "VALUES (1 + 9 + 4)");
}

}  // namespace

int main() { return example::ExitCode(Run()); }
