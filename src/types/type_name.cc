#include "types/type_name.h"

#include <memory>
#include <string>
#include <utility>

#include <arrow/extension_type.h>
#include <arrow/type.h>

#include "types/nested.h"

namespace bowstring {
namespace {

class TypeName : public arrow::ExtensionType {
 public:
  explicit TypeName(Name name) : ExtensionType(arrow::null()), name_(std::move(name)) {}

  const Name& parts() const { return name_; }

  std::string extension_name() const override { return "bowstring.type_name"; }
  std::string ToString(bool /*show_metadata*/) const override { return Serialize(); }
  bool ExtensionEquals(const ExtensionType& other) const override {
    return NameToResolve(other) != nullptr && other.Serialize() == Serialize();
  }
  std::shared_ptr<arrow::Array> MakeArray(std::shared_ptr<arrow::ArrayData> data) const override {
    return std::make_shared<arrow::ExtensionArray>(std::move(data));
  }
  std::string Serialize() const override { return JoinNameParts(name_); }
  Result<ArrowType> Deserialize(ArrowType /*storage*/, const std::string& /*text*/) const override {
    return Status::NotImplemented("a type's name is never stored");
  }

 private:
  Name name_;
};

}  // namespace

std::string ExactName(const LogicalType& type) {
  if (IsNull(type)) return R"("NULL")";
  if (type == LogicalType::Time(TimeUnit::NANO)) return "TIME_NS";
  return type.num_fields() > 0 ? NestedName(type, ExactName) : type.name();
}

LogicalType TypeToResolve(Name name) {
  return LogicalType::Of(std::make_shared<TypeName>(std::move(name)));
}

const Name* NameToResolve(const arrow::DataType& type) {
  const auto* name = dynamic_cast<const TypeName*>(&type);
  return name != nullptr ? &name->parts() : nullptr;
}

}  // namespace bowstring
