#include <unordered_map>

#include <arrow/buffer.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>

#include "distributed/wire/members.h"
#include "distributed/wire/rows.h"
#include "functions/aggregate/partial.h"
#include "runtime/recursion.h"
#include "vector/hash.h"

namespace bowstring {
namespace wire {
namespace {

class FragmentWriter : public Writer<FragmentWriter> {
 public:
  using TableOf = std::function<size_t(const plan::Scan&)>;

  explicit FragmentWriter(TableOf table_of = nullptr) : table_of_(std::move(table_of)) {}

  using Writer::Put;

  void Put(const std::shared_ptr<arrow::Schema>& schema) {
    Write(std::string_view(*OrThrow(arrow::ipc::SerializeSchema(*schema))));
  }

  // Equal types are seldom the same object.
  void Put(const ArrowType& type) {
    const bool has_print = !type->fingerprint().empty();
    const ArrowType& first =
        has_print ? types_.emplace(type->fingerprint(), type).first->second : type;
    if (IsNew(first)) Write(arrow::schema({{"", first}}));
  }

  void Put(const LogicalType& type) { Put(type.ToArrow()); }
  void Put(const std::shared_ptr<arrow::Field>& field) { Write(field->name(), field->type()); }
  void Put(const SQLField& field) { Write(field.id(), field.logical_type()); }
  void Put(const FileOption& option) { Write(option.values, option.names); }

  void Put(const Chunk& chunk) {
    Write(*chunk.file_name, chunk.text, chunk.first_line, chunk.is_first, chunk.is_last,
          chunk.is_utf8);
  }

  void Put(const Value& value) {
    Write(value.type(), value.is_null());
    if (value.is_null()) return;
    const Vector& row = value.vector();
    if (row.type() == PhysicalType::kString) {
      Write(value.text());
    } else if (IsScalar(row.type())) {
      Write(std::string_view(static_cast<const char*>(row.raw_values()), WidthOf(row.type())));
    } else {
      Write(std::string_view(*OrThrow(EncodeValue(value))));
    }
  }

  void Put(const FunctionPtr& function) {
    if (!IsNew(function)) return;
    Write(function->name, function->argument_types, function->result_type,
          function->bind_data->origin);
    if (function->is_user_defined())
      Write(function->scalar != nullptr, function->propagates_null, function->is_volatile);
  }

  void Put(const ExprPtr& e) {
    CheckStackDepth();
    if (IsNew(e)) Write(e->payload(), e->args(), e->type(), e->span());
  }
  void Put(const PlanPtr& node) {
    CheckStackDepth();
    Write(node->payload(), node->inputs());
  }
  void Put(const plan::Scan& scan) { Write(table_of_(scan), scan.columns, scan.fields); }
  void Put(const plan::Alias& alias) { Write(alias.fields); }

 private:
  // Writes 0 for null, and otherwise the object's number. It is spelt out only the first time.
  bool IsNew(std::shared_ptr<const void> object) {
    if (object == nullptr) {
      Write(0);
      return false;
    }
    const auto [entry, is_new] = numbers_.emplace(std::move(object), numbers_.size() + 1);
    Write(entry->second);
    return is_new;
  }

  TableOf table_of_;
  std::unordered_map<std::string, ArrowType> types_;
  std::unordered_map<std::shared_ptr<const void>, size_t> numbers_;
};

}  // namespace
}  // namespace wire

Result<std::string> EncodeFragment(std::string_view version, const Fragment& fragment,
                                   const PlanPtr& plan,
                                   const std::function<size_t(const plan::Scan&)>& table_of) {
  return Guarded([&]() -> Result<std::string> {
    wire::FragmentWriter body(table_of), sealed;
    body.Write(fragment, plan);
    sealed.Write(HashBytes(body.bytes().data(), body.bytes().size()), body.bytes());
    return wire::HeaderOf(version) + sealed.bytes();
  });
}

Result<std::string> EncodeWrongGuess(const WrongGuessReport& guess) {
  return Guarded([&]() -> Result<std::string> {
    wire::FragmentWriter writer;
    writer.Write(guess);
    return std::string(writer.bytes());
  });
}

}  // namespace bowstring
