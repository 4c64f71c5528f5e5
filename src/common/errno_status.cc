#include "common/errno_status.h"

#include <charconv>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#include "common/strings.h"

namespace bowstring {
namespace {

// Arrow has no public way to its detail's number other than the text, which starts so. Our own
// detail is written alike.
constexpr std::string_view kErrnoPrefix = "[errno ";

class ErrnoDetail : public arrow::StatusDetail {
 public:
  explicit ErrnoDetail(int number) : number_(number) {}

  const char* type_id() const override { return "bowstring::ErrnoDetail"; }
  std::string ToString() const override { return Concat(kErrnoPrefix, number_, ']'); }

 private:
  int number_;
};

}  // namespace

arrow::Status StatusFromErrno(int number) {
  return {arrow::StatusCode::IOError, std::generic_category().message(number),
          std::make_shared<ErrnoDetail>(number)};
}

int ErrnoFromStatus(const arrow::Status& status) {
  const std::shared_ptr<arrow::StatusDetail>& detail = status.detail();
  if (detail == nullptr || !std::string_view(detail->type_id()).ends_with("::ErrnoDetail"))
    return 0;
  const std::string text = detail->ToString();
  int number = 0;
  if (text.starts_with(kErrnoPrefix))
    std::from_chars(text.data() + kErrnoPrefix.size(), text.data() + text.size(), number);
  return number;
}

}  // namespace bowstring
