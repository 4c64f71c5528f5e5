// Parsing the XML of a workbook's part, a block at a time.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/excel/zip_archive.h"

struct XML_ParserStruct;

namespace bowstring {

// Names come without their prefixes. The transitional and the strict form of SpreadsheetML differ
// in their namespaces, and writers choose any prefix, but the local names are the same in all.
class XmlElement {
 public:
  XmlElement(std::string_view name, const char** attributes)
      : name_(name), attributes_(attributes) {}

  std::string_view name() const { return name_; }
  std::optional<std::string_view> Find(std::string_view attribute) const;
  // Empty if it is absent.
  std::string_view operator[](std::string_view attribute) const {
    return Find(attribute).value_or("");
  }
  std::optional<bool> Flag(std::string_view attribute) const;

 private:
  std::string_view name_;
  const char** attributes_;
};

class XmlHandler {
 public:
  virtual ~XmlHandler() = default;
  virtual Status Start(const XmlElement& element) = 0;
  virtual Status End(std::string_view /*name*/) { return Status::OK(); }
  // An element's text may come in several pieces.
  virtual Status Text(std::string_view /*piece*/) { return Status::OK(); }
};

// The handler is not shown extensions, or the phonetic reading of a text, as those reuse the names
// of other elements.
class XmlReader {
 public:
  // For the part that is open. Both outlive the reader.
  XmlReader(ZipArchive* archive, XmlHandler* handler);
  XmlReader(const XmlReader&) = delete;
  XmlReader& operator=(const XmlReader&) = delete;
  ~XmlReader();

  bool has_ended() const { return has_ended_; }
  Status ParseBlock();

 private:
  struct Callbacks;

  ZipArchive* archive_;
  XmlHandler* handler_;
  // What expat has allocated.
  size_t parser_bytes_ = 0;
  XML_ParserStruct* parser_ = nullptr;
  std::vector<char> block_;
  // The depth within an element that is passed over.
  size_t skipped_depth_ = 0;
  bool has_ended_ = false;
  Status status_;
};

// Shows `visit` each element of a small part, with the name of its parent. False if there is no
// such part.
using ElementVisitor = std::function<Status(const XmlElement&, std::string_view parent)>;
Result<bool> VisitElements(ZipArchive* archive, const std::string& part,
                           const ElementVisitor& visit);

// Digits, and nothing else.
std::optional<uint32_t> ParseXmlIndex(std::string_view text);

// Replaces each _xHHHH_, which is how a workbook spells the characters that XML cannot hold.
void UnescapeWorkbookText(std::string* text);

}  // namespace bowstring
