#include "formats/excel/xml_reader.h"

#include <array>
#include <charconv>
#include <cstdlib>
#include <utility>

#include <expat.h>
#include <utf8proc.h>

#include "common/identifier.h"
#include "formats/file_limits.h"
#include "runtime/cancellation.h"

namespace bowstring {
namespace {

// expat holds a whole tag, every open element and every distinct name. One cap on its memory bounds
// all three. Its allocator is given no argument, so the count to add to is a thread's variable.
class ExpatMemory {
 public:
  explicit ExpatMemory(size_t* count) : previous_(std::exchange(current, count)) {}
  ExpatMemory(const ExpatMemory&) = delete;
  ExpatMemory& operator=(const ExpatMemory&) = delete;
  ~ExpatMemory() { current = previous_; }

  static void* Allocate(size_t size) { return Reallocate(nullptr, size); }

  static void* Reallocate(void* bytes, size_t size) {
    Header* const old = bytes != nullptr ? static_cast<Header*>(bytes) - 1 : nullptr;
    const size_t others = *current - (old != nullptr ? old->size : 0);
    if (size > kMostXmlParserBytes - others) return nullptr;
    auto* const header = static_cast<Header*>(std::realloc(old, sizeof(Header) + size));
    if (header == nullptr) return nullptr;
    header->size = size;
    *current = others + size;
    return header + 1;
  }

  static void Free(void* bytes) {
    if (bytes == nullptr) return;
    Header* const header = static_cast<Header*>(bytes) - 1;
    *current -= header->size;
    std::free(header);
  }

 private:
  struct alignas(std::max_align_t) Header {
    size_t size;
  };

  static inline thread_local size_t* current = nullptr;
  size_t* previous_;
};

std::string_view LocalName(std::string_view name) { return name.substr(name.rfind(':') + 1); }

// The UTF-16 code unit of an _xHHHH_ at the start of the text.
std::optional<int32_t> EscapedUnit(std::string_view text) {
  if (text.size() < 7 || !text.starts_with("_x") || text[6] != '_') return std::nullopt;
  uint16_t unit = 0;
  const bool is_hex = std::from_chars(&text[2], &text[6], unit, 16).ptr == &text[6];
  return is_hex ? std::optional(unit) : std::nullopt;
}

class ParentTracker : public XmlHandler {
 public:
  explicit ParentTracker(const ElementVisitor& visit) : visit_(visit) {}

  Status Start(const XmlElement& element) override {
    RETURN_IF_ERROR(visit_(element, open_.back()));
    open_.emplace_back(IsWrapper(element.name()) ? std::string(open_.back()) : element.name());
    return Status::OK();
  }

  Status End(std::string_view /*name*/) override {
    open_.pop_back();
    return Status::OK();
  }

 private:
  static bool IsWrapper(std::string_view name) {
    return name == "AlternateContent" || name == "Fallback";
  }

  const ElementVisitor& visit_;
  std::vector<std::string> open_{""};
};

}  // namespace

std::optional<std::string_view> XmlElement::Find(std::string_view attribute) const {
  for (const char** pair = attributes_; *pair != nullptr; pair += 2) {
    const std::string_view own = pair[0];
    if (LocalName(own) == attribute && !own.starts_with("xmlns:")) return pair[1];
  }
  return std::nullopt;
}

std::optional<bool> XmlElement::Flag(std::string_view attribute) const {
  const std::optional<std::string_view> text = Find(attribute);
  return text ? std::optional(text == "1" || text == "true") : std::nullopt;
}

struct XmlReader::Callbacks {
  // No exception may pass through expat, which may also call again after it is stopped.
  static void Run(void* data, auto call) {
    XmlReader& reader = *static_cast<XmlReader*>(data);
    if (!reader.status_.ok()) return;
    reader.status_ = Guarded([&] { return call(reader); });
    if (!reader.status_.ok()) XML_StopParser(reader.parser_, XML_FALSE);
  }

  static void Start(void* data, const char* full_name, const char** attributes) {
    Run(data, [&](XmlReader& reader) {
      const std::string_view name = LocalName(full_name);
      // A Choice is for programs that know some extension, and has a Fallback for the others.
      if (reader.skipped_depth_ == 0 && name != "extLst" && name != "Choice" && name != "rPh")
        return reader.handler_->Start({name, attributes});
      ++reader.skipped_depth_;
      return Status::OK();
    });
  }

  static void End(void* data, const char* name) {
    Run(data, [&](XmlReader& reader) {
      if (reader.skipped_depth_ == 0) return reader.handler_->End(LocalName(name));
      --reader.skipped_depth_;
      return Status::OK();
    });
  }

  static void Text(void* data, const char* text, int size) {
    Run(data, [&](XmlReader& reader) {
      if (reader.skipped_depth_ > 0) return Status::OK();
      return reader.handler_->Text({text, static_cast<size_t>(size)});
    });
  }

  // Without a DTD there are no entities to expand or to fetch.
  static void Doctype(void* data, const char*, const char*, const char*, int) {
    Run(data, [](XmlReader& reader) {
      return Status::Invalid("its part ", QuoteString(reader.archive_->part()),
                             " has a DTD, which a workbook may not have");
    });
  }
};

XmlReader::XmlReader(ZipArchive* archive, XmlHandler* handler)
    : archive_(archive), handler_(handler), block_(32 << 10) {
  static constexpr XML_Memory_Handling_Suite kMemory = {ExpatMemory::Allocate,
                                                        ExpatMemory::Reallocate, ExpatMemory::Free};
  const ExpatMemory counted(&parser_bytes_);
  parser_ = XML_ParserCreate_MM(nullptr, &kMemory, nullptr);
  if (parser_ == nullptr) throw std::bad_alloc();
  XML_SetUserData(parser_, this);
  XML_SetElementHandler(parser_, Callbacks::Start, Callbacks::End);
  XML_SetCharacterDataHandler(parser_, Callbacks::Text);
  XML_SetStartDoctypeDeclHandler(parser_, Callbacks::Doctype);
}

XmlReader::~XmlReader() {
  const ExpatMemory counted(&parser_bytes_);
  XML_ParserFree(parser_);
}

Status XmlReader::ParseBlock() {
  CheckCancelled();
  ASSIGN_OR_RETURN(const size_t size, archive_->Read(block_));
  has_ended_ = size == 0;
  const ExpatMemory counted(&parser_bytes_);
  if (XML_Parse(parser_, block_.data(), static_cast<int>(size), has_ended_) == XML_STATUS_OK)
    return Status::OK();
  RETURN_IF_ERROR(status_);
  const XML_Error error = XML_GetErrorCode(parser_);
  const std::string part = "its part " + QuoteString(archive_->part());
  if (error != XML_ERROR_NO_MEMORY)
    return Status::Invalid(part, " is not well-formed XML: ", XML_ErrorString(error));
  return Error(ErrorCode::kLimitExceeded, part, " has tags so long, deep or various that they take",
               " more than ", kMostXmlParserBytes >> 20, " MiB")
      .ToStatus();
}

Result<bool> VisitElements(ZipArchive* archive, const std::string& part,
                           const ElementVisitor& visit) {
  ASSIGN_OR_RETURN(const bool exists, archive->OpenPart(part));
  if (!exists) return false;
  ParentTracker handler(visit);
  for (XmlReader reader(archive, &handler); !reader.has_ended();)
    RETURN_IF_ERROR(reader.ParseBlock());
  return true;
}

std::optional<uint32_t> ParseXmlIndex(std::string_view text) {
  uint32_t index = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  const bool is_whole = error == std::errc() && end == text.data() + text.size();
  return is_whole ? std::optional(index) : std::nullopt;
}

void UnescapeWorkbookText(std::string* text) {
  if (text->find("_x") == std::string::npos) return;
  const auto is_surrogate = [](int32_t unit, int32_t first) { return (unit & ~0x3FF) == first; };
  std::string plain;
  for (std::string_view rest = *text; !rest.empty();) {
    int32_t code = EscapedUnit(rest).value_or(-1);
    size_t length = 7;
    const int32_t low = is_surrogate(code, 0xD800) ? EscapedUnit(rest.substr(7)).value_or(0) : 0;
    if (is_surrogate(low, 0xDC00)) {
      code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
      length = 14;
    }
    // Half of a surrogate pair is no character, and stays as it is spelt.
    if (utf8proc_codepoint_valid(code)) {
      std::array<uint8_t, 4> bytes{};
      plain.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
    } else {
      plain += rest[0];
      length = 1;
    }
    rest.remove_prefix(length);
  }
  *text = std::move(plain);
}

}  // namespace bowstring
