#include <any>
#include <unordered_map>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/type.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "distributed/wire/members.h"
#include "distributed/wire/rows.h"
#include "functions/aggregate/partial.h"
#include "functions/conditionals.h"
#include "functions/user_functions.h"
#include "plan/table_source.h"
#include "runtime/recursion.h"
#include "types/arrow_import.h"
#include "vector/hash.h"

namespace bowstring {
namespace wire {
namespace {

bool HaveSameTypes(const BoundFunction& a, const BoundFunction& b) {
  return a.result_type == b.result_type && a.argument_types == b.argument_types;
}

class FragmentReader : public Reader<FragmentReader> {
 public:
  explicit FragmentReader(std::string_view bytes, BindContext functions = {})
      : Reader(bytes), functions_(std::move(functions)) {}

  void set_tables(std::vector<TablePtr> tables) { tables_ = std::move(tables); }

  using Reader::Get;

  ColumnId Get(As<ColumnId>) {
    return columns_.try_emplace(Read<uint64_t>(), NewColumnId()).first->second;
  }
  CteId Get(As<CteId>) { return ctes_.try_emplace(Read<uint64_t>(), NewCteId()).first->second; }

  std::shared_ptr<arrow::Schema> Get(As<std::shared_ptr<arrow::Schema>>) {
    arrow::io::BufferReader bytes(arrow::Buffer::FromString(Read<std::string>()));
    arrow::ipc::DictionaryMemo dictionaries;
    return OrThrow(arrow::ipc::ReadSchema(&bytes, &dictionaries));
  }

  LogicalType Get(As<LogicalType>) { return LogicalType::Of(Read<ArrowType>()); }

  ArrowType Get(As<ArrowType>) {
    return Once<ArrowType>(
        [&] { return ImportField(Read<std::shared_ptr<arrow::Schema>>()->field(0))->type(); });
  }

  std::shared_ptr<arrow::Field> Get(As<std::shared_ptr<arrow::Field>>) {
    auto name = Read<std::string>();
    return arrow::field(std::move(name), Read<ArrowType>());
  }

  SQLField Get(As<SQLField>) {
    const auto id = Read<ColumnId>();
    return SQLField::Unnamed(Read<LogicalType>()).WithId(id);
  }

  FileOption Get(As<FileOption>) {
    FileOption option = FileOption::List(Read<std::vector<std::string>>());
    option.names = Read<std::vector<std::string>>();
    return option;
  }

  Chunk Get(As<Chunk>) {
    auto name = std::make_shared<const std::string>(Read<std::string>());
    const auto text = Read<std::string_view>();
    const Buffer copy = Buffer::Copy(text.data(), text.size());
    return {std::move(name), copy,         {copy.as<char>(), text.size()},
            Read<int64_t>(), Read<bool>(), Read<bool>(),
            Read<bool>()};
  }

  Value Get(As<Value>) {
    const auto type = Read<LogicalType>();
    if (Read<bool>()) return Value::Null(type);
    const auto bytes = Read<std::string_view>();
    const PhysicalType physical = type.physical();
    if (physical == PhysicalType::kString) return Value::Of(type, StringRef(bytes));
    if (!IsScalar(physical))
      return OrThrow(DecodeValue(arrow::Buffer::FromString(std::string(bytes)), type));
    if (bytes.size() != WidthOf(physical)) Malformed();
    const Buffer aligned = Buffer::Copy(bytes.data(), bytes.size());
    return Value::FromRow(type, Vector::Wrap(physical, 1, aligned.as<void>(), aligned.owner()), 0);
  }

  FunctionPtr Get(As<FunctionPtr>) {
    return Once<FunctionPtr>([&] {
      auto name = Read<std::string>();
      BoundFunction wanted{Read<std::vector<LogicalType>>(), Read<LogicalType>()};
      wanted.name = std::move(name);
      FunctionPtr function = Bind(wanted);
      if (HaveSameTypes(*function, wanted)) return function;
      throw Failure(Error(ErrorCode::kInternal, "a worker binds ", SignatureOf(wanted), " as ",
                          SignatureOf(*function))
                        .ToStatus());
    });
  }

  ExprPtr Get(As<ExprPtr>) {
    CheckStackDepth();
    return Once<ExprPtr>([&] {
      auto payload = Read<BoundExpr::Payload>();
      auto args = Read<std::vector<ExprPtr>>();
      auto type = Read<LogicalType>();
      return BoundExpr::Make(std::move(payload), std::move(args), std::move(type), Read<Span>());
    });
  }

  PlanPtr Get(As<PlanPtr>) {
    CheckStackDepth();
    auto payload = Read<PlanNode::Payload>();
    return PlanNode::Make(std::move(payload), Read<std::vector<PlanPtr>>());
  }

  plan::Scan Get(As<plan::Scan>) {
    return {tables_.at(Read<size_t>()), std::make_shared<const TableSource>(),
            Read<std::vector<ColumnPath>>(), Read<std::vector<SQLField>>()};
  }
  plan::Alias Get(As<plan::Alias>) { return {.fields = Read<std::vector<SQLField>>()}; }

 private:
  // An object that may be null, or may have come before.
  template <typename T, typename Make>
  T Once(const Make& make) {
    const auto number = Read<size_t>();
    if (number == 0) return nullptr;
    if (number <= objects_.size()) return std::any_cast<T>(objects_[number - 1]);
    objects_.emplace_back();
    T made = make();
    objects_.at(number - 1) = made;
    return made;
  }

  // `wanted` has just the name and the types.
  FunctionPtr Bind(const BoundFunction& wanted) {
    const BindData data{Read<BindData::Origin>()};
    const std::vector<LogicalType>& types = wanted.argument_types;
    if (const auto* call = data.As<BindData::Registered>())
      return OrThrow(
          BindFunction(call->name, call->arguments, {call->time_zone, call->statement_time}));
    if (const auto* cast = data.As<BindData::Cast>())
      return OrThrow(BindCast(types.at(0), wanted.result_type, cast->mode, {cast->time_zone}));
    if (const auto* null_if = data.As<BindData::NullIf>())
      return OrThrow(BindNullIf(types.at(0), types.at(1), {null_if->time_zone}));
    if (data.Is<BindData::Between>()) return BindBetween(types.at(0));
    if (data.Is<BindData::OnlyRow>()) return BindOnlyRow(types.at(0));
    if (data.Is<BindData::UserDefined>()) return FindUserFunction(wanted);
    const auto* step = data.As<BindData::AggregateStep>();
    if (FunctionPtr function = step != nullptr ? BindStep(*step) : nullptr) return function;
    Malformed();
  }

  // The plan was optimized for what the client's function declares, so all of that has to agree.
  FunctionPtr FindUserFunction(const BoundFunction& wanted) {
    const std::tuple declared{Read<bool>(), Read<bool>(), Read<bool>()};
    const Overloads* own = functions_.FindUserFunction(wanted.name);
    for (const FunctionPtr& one : own != nullptr ? *own : Overloads()) {
      if (HaveSameTypes(*one, wanted) &&
          declared == std::tuple(one->scalar != nullptr, one->propagates_null, one->is_volatile))
        return one;
    }
    throw Failure(
        Error(ErrorCode::kNotOnWorker, "function ", Quoted(wanted.name),
              own ? " is declared otherwise on a worker" : " is not registered on a worker")
            .Detail("the query calls ", SignatureOf(wanted), ", which gives ",
                    wanted.result_type.name())
            .Hint("register it in the context of every worker as it is on the client")
            .ToStatus());
  }

  BindContext functions_;
  std::vector<TablePtr> tables_;
  std::vector<std::any> objects_;
  std::unordered_map<uint64_t, ColumnId> columns_;
  std::unordered_map<uint64_t, CteId> ctes_;
};

Result<std::string_view> BodyOf(std::string_view version, std::string_view bytes) {
  constexpr size_t kLongestHeader = 100;
  const std::string header = HeaderOf(version);
  if (!bytes.starts_with(header)) {
    const size_t end = bytes.find('\n');
    if (!bytes.starts_with("bowstring ") || end > kLongestHeader) Malformed();
    return Error(ErrorCode::kVersionMismatch, "a worker has another version than the client")
        .Detail("it reads ", QuoteString(header.substr(0, header.size() - 1)), ", and was sent ",
                QuoteString(bytes.substr(0, end)))
        .Hint("install the same version of bowstring everywhere")
        .ToStatus();
  }
  FragmentReader sealed(bytes.substr(header.size()));
  const auto hash = sealed.Read<uint64_t>();
  const auto body = sealed.Read<std::string_view>();
  if (hash != HashBytes(body.data(), body.size())) Malformed();
  return body;
}

}  // namespace
}  // namespace wire

Result<DecodedFragment> DecodeFragment(std::string_view version, std::string_view bytes,
                                       const BindContext& functions, const TableOpener& open) {
  return Guarded([&]() -> Result<DecodedFragment> {
    ASSIGN_OR_RETURN(const std::string_view body, wire::BodyOf(version, bytes));
    wire::FragmentReader reader(body, functions);
    auto fragment = reader.Read<Fragment>();
    ASSIGN_OR_RETURN(std::vector<TablePtr> tables, open(fragment));
    reader.set_tables(std::move(tables));
    return DecodedFragment{std::move(fragment), reader.Read<PlanPtr>()};
  });
}

Result<WrongGuessReport> DecodeWrongGuess(std::string_view bytes) {
  return Guarded([&]() -> Result<WrongGuessReport> {
    return wire::FragmentReader(bytes).Read<WrongGuessReport>();
  });
}

}  // namespace bowstring
