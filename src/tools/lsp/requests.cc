#include "tools/lsp/requests.h"

#include <fmt/format.h>

#include "common/collections.h"
#include "tools/completion.h"
#include "tools/lsp/hover.h"

namespace bowstring::lsp {
namespace {

// The protocol's CompletionItemKind.
enum class ItemKind : uint8_t {
  kFunction = 3,
  kField = 5,
  kVariable = 6,
  kClass = 7,
  kModule = 9,
  kProperty = 10,
  kKeyword = 14,
  kReference = 18,
};

ItemKind ItemKindOf(CompletionItem::Kind kind) {
  using enum CompletionItem::Kind;
  switch (kind) {
    case kColumn:
      return ItemKind::kField;
    case kField:
      return ItemKind::kProperty;
    case kAlias:
    case kParameter:
      return ItemKind::kVariable;
    case kQualifier:
      return ItemKind::kReference;
    case kTable:
      return ItemKind::kClass;
    case kSchema:
      return ItemKind::kModule;
    case kFunction:
      return ItemKind::kFunction;
    case kKeyword:
      break;
  }
  return ItemKind::kKeyword;
}

}  // namespace

std::pair<size_t, uint32_t> DocumentRequest::Cursor() const {
  const uint32_t offset = map_.OffsetOf(params_.at("position"));
  const auto size_of = [&](size_t file) { return check_.files()[file]->source.text->size(); };
  // A file that is cut at `.read` has parts that each end where the next one starts.
  const auto file = std::find_if(files_.begin(), files_.end() - 1,
                                 [&](size_t own) { return offset <= size_of(own); });
  return {*file, std::min<size_t>(offset, size_of(*file))};
}

std::optional<NameAtCursor> DocumentRequest::FindName() const {
  const auto [file, offset] = Cursor();
  return NameAtCursor::Find(check_, file, offset);
}

Json DocumentRequest::LocationsOf(const std::vector<Location>& places) const {
  Json locations = Json::array();
  std::optional<DocumentMap> map;
  for (size_t i = 0; i < places.size(); ++i) {
    if (i == 0 || places[i].file != places[i - 1].file) {
      map.reset();
      if (auto document = workspace_.DocumentOf(places[i].file))
        map.emplace(std::move(*document), conventions_);
    }
    if (map) locations.push_back(map->LocationOf(places[i].span));
  }
  return locations;
}

Result<Json> DocumentRequest::Completion() {
  // The client asks again as the word grows.
  constexpr size_t kMostItems = 1000;
  const auto [file, offset] = Cursor();
  const SourceFile& source = check_.files()[file]->source;
  Analyzer analyzer = check_.Walk(StatementAt(check_, file, offset));
  const CompletionList list = CompleteAt(&analyzer, source, offset);
  // Not `offset`, which may have been moved back to the end of a part.
  const uint32_t end = map_.OffsetOf(params_.at("position"));
  const auto begin = static_cast<uint32_t>(list.begin == offset ? end : list.begin);
  const Json range = map_.RangeOf({begin, end});
  // The client filters by what has been typed, with any opening quote.
  const char first = list.begin < offset ? (*source.text)[list.begin] : ' ';
  const std::string quote(first == '"' || first == '`' ? 1 : 0, first);
  Json items = Json::array();
  for (const CompletionItem& item : list.items) {
    if (items.size() == kMostItems) break;
    items.push_back({{"label", item.text},
                     {"kind", ItemKindOf(item.kind)},
                     {"filterText", quote + (item.name.empty() ? item.text : item.name)},
                     {"sortText", fmt::format("{:04}", items.size())},
                     {"textEdit", {{"range", range}, {"newText", item.text}}}});
    if (!item.detail.empty()) items.back()["detail"] = item.detail;
  }
  return Json{{"isIncomplete", list.items.size() > kMostItems}, {"items", std::move(items)}};
}

Result<Json> DocumentRequest::Hover() {
  std::optional<NameAtCursor> name = FindName();
  const auto text = name ? Describe(&check_, &*name) : std::vector<std::string>();
  if (!name || text.empty()) return Json();
  const bool is_markdown = conventions_.has_markdown;
  return Json{{"contents",
               {{"kind", is_markdown ? "markdown" : "plaintext"},
                {"value", is_markdown ? AsMarkdown(text) : JoinTexts(text, "\n")}}},
              {"range", map_.RangeOf(name->uses[0].span)}};
}

Result<Json> DocumentRequest::Definition() {
  const std::optional<NameAtCursor> name = FindName();
  return name ? LocationsOf(FindDefinitions(&check_, *name)) : Json();
}

Result<Json> DocumentRequest::References() {
  const std::optional<NameAtCursor> name = FindName();
  const bool with_declarations = MemberAt(params_, {"context", "includeDeclaration"}) == true;
  return name ? LocationsOf(FindReferences(&check_, *name, with_declarations)) : Json();
}

}  // namespace bowstring::lsp
