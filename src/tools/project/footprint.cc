#include "tools/project/footprint.h"

#include <filesystem>
#include <ranges>

#include "common/collections.h"
#include "common/default_names.h"
#include "io/file_access.h"
#include "io/listing.h"
#include "io/paths.h"
#include "tools/analysis/analyzer.h"
#include "tools/project/find_files.h"
#include "tools/project/used_names.h"

namespace bowstring {
namespace {

std::string NormalPath(const std::string& written) {
  std::string path = AbsolutePath(written).ValueOr(written);
  if (!IsUrl(path)) path = std::filesystem::path(path).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  return path;
}

// Leaves out the default catalog and the default schema.
void ShortenSchema(std::vector<std::string>* parts) {
  if (!parts->empty() && ((*parts)[0] == kDefaultCatalog || (*parts)[0] == kDefaultCatalogAlias))
    parts->erase(parts->begin());
  if (!parts->empty() && (parts->back() == kDefaultSchema ||
                          (parts->size() == 1 && parts->back() == kDefaultSchemaAlias)))
    parts->pop_back();
}

// Reads the words that a statement starts with, and leaves its queries to ScanUsedNames.
class StatementScanner {
 public:
  StatementScanner(const std::vector<Token>& tokens, Footprint* footprint)
      : in_(tokens), span_{tokens[0].span.begin, tokens.back().span.end}, footprint_(footprint) {}

  void Run(const std::optional<SourceFile::Model>& model) {
    if (in_.Accept("create")) {
      Create();
    } else if (in_.Accept("drop")) {
      Drop();
    } else if (in_.Accept("alter")) {
      Alter();
    } else if (in_.Accept("copy")) {
      Copy();
    } else if (in_.Accept("attach")) {
      Attach();
    } else if (!Other()) {
      Scan(ScanStart::kQuery);
      if (model) Note(kTable, kReplace, ToName(model->name));
    }
  }

 private:
  using enum Mention::Kind;
  using enum Mention::Action;

  void Add(Mention::Kind kind, Mention::Action action, Name name) {
    std::string key = KeyOf(kind, name);
    footprint_->mentions.push_back({kind, action, std::move(name), std::move(key)});
  }

  // With the catalog and the schema that it is in.
  void Note(Mention::Kind kind, Mention::Action action, Name name) {
    constexpr size_t kMostParts = 3;
    if (name.empty() || name.size() > kMostParts) return;
    const bool is_call = kind == kMacro && action == kRead;
    for (auto end = name.begin() + 1; end != name.end() && !is_call; ++end)
      Add(kSchema, kRead, Name(name.begin(), end));
    Add(kind, action, std::move(name));
  }

  void Scan(ScanStart start) {
    ScanUsedNames(in_, start, std::bind_front(&StatementScanner::Note, this));
  }

  std::optional<Mention::Kind> KindOfObject() {
    if (in_.AcceptAny({"table", "view"})) return kTable;
    if (in_.AcceptAny({"schema", "catalog", "database"})) return kSchema;
    if (in_.Accept("type")) return kType;
    if (!in_.AcceptAny({"macro", "function"})) return std::nullopt;
    in_.Accept("table");
    return kMacro;
  }

  void Create() {
    Mention::Action action = in_.AcceptAll({"or", "replace"}) ? kReplace : kCreate;
    while (in_.AtAny({"local", "temp", "temporary", "external", "recursive"})) in_.Skip();
    const bool is_recursive = in_.At("recursive", -1);
    const bool is_external = in_.At("external", -1);
    const bool keeps_body = in_.AtAny({"view", "macro", "function"});
    const std::optional<Mention::Kind> kind = KindOfObject();
    if (!kind) return;
    if (in_.AcceptAll({"if", "not", "exists"})) action = kCreateIfMissing;
    const Name name = in_.DottedName();
    if (name.empty()) return;

    std::vector<Mention>& mentions = footprint_->mentions;
    const size_t first = mentions.size();
    Scan(kind == kType && in_.Accept("as") ? ScanStart::kType : ScanStart::kDefinitions);
    if (is_recursive) {
      const auto own = std::ranges::remove(mentions | std::views::drop(first),
                                           KeyOf(kTable, {name.back()}), &Mention::key);
      mentions.erase(own.begin(), own.end());
    }
    if (is_external && SkipToPathAfter("location")) Note(kFile, kRead, {in_.Take()});
    const size_t last = mentions.size();
    Note(*kind, action, name);
    for (size_t i = first; i < last && keeps_body && mentions.size() > last; ++i)
      mentions[i].within = mentions.size() - 1;
  }

  void Drop() {
    const std::optional<Mention::Kind> kind = KindOfObject();
    if (!kind) return;
    const bool is_conditional = in_.AcceptAll({"if", "exists"});
    do {
      Name name = in_.DottedName();
      if (name.empty()) return;
      is_conditional ? Add(*kind, kDropIfExists, std::move(name))
                     : Note(*kind, kDrop, std::move(name));
    } while (in_.Accept(","));
  }

  void Alter() {
    if (KindOfObject() != kTable) return;
    const bool is_optional = in_.AcceptAll({"if", "exists"});
    Name name = in_.DottedName();
    const bool renames = !name.empty() && in_.AcceptAll({"rename", "to"}) && in_.AtWord();
    const size_t first = footprint_->mentions.size();
    Note(kTable, renames ? kDrop : kChange, name);
    for (Mention& mention : std::span(footprint_->mentions).subspan(first))
      mention.is_optional = is_optional;
    if (!renames) return Scan(ScanStart::kDefinitions);
    name.back() = in_.Take();
    Note(kTable, kCreate, name);
  }

  // Outside any brackets.
  bool SkipToPathAfter(std::string_view key) {
    for (int depth = 0; !in_.AtEnd(); in_.Skip()) {
      if (depth == 0 && in_.At(key, -1) && in_.AtString()) return true;
      depth += NestingOf(in_.Peek());
    }
    return false;
  }

  void Copy() {
    if (in_.At("(")) Scan(ScanStart::kQuery);
    if (in_.AtString()) Note(kFile, kRead, {in_.Take()});
    const Name table = in_.DottedName();
    const TokenCursor rest = in_;
    const bool writes = SkipToPathAfter("to");
    Note(kTable, writes ? kRead : kAppend, table);
    if (!writes) in_ = rest;
    if (writes || SkipToPathAfter("from")) Note(kFile, writes ? kReplace : kRead, {in_.Take()});
  }

  void Attach() {
    in_.Accept("database");
    const bool is_conditional = in_.AcceptAll({"if", "not", "exists"});
    if (!in_.AtString()) return;
    Identifier name = in_.Take();
    name = in_.Accept("as")
               ? in_.Take()
               : Identifier{PathPattern::AliasOf(NormalPath(name.text), true), name.span};
    Note(kSchema, is_conditional ? kCreateIfMissing : kCreate, {name});
    footprint_->attachments.push_back(span_);
  }

  bool Other() {
    if (in_.Accept("detach")) {
      if (in_.AtWord(1)) in_.Accept("database");
      const bool is_conditional = in_.AcceptAll({"if", "exists"});
      Note(kSchema, is_conditional ? kDropIfExists : kDrop, in_.DottedName());
    } else if (in_.AcceptAny({"optimize", "vacuum"})) {
      in_.Accept("table");
      Note(kTable, kRead, in_.DottedName());
    } else if (in_.AcceptAll({"show", "tables"})) {
      if (in_.AcceptAny({"from", "in"})) Note(kSchema, kRead, in_.DottedName());
    } else if (in_.AcceptAll({"set", "variable"}) || in_.Accept("prepare")) {
      const Mention::Kind kind = in_.At("prepare", -1) ? kPrepared : kVariable;
      const Name name = in_.DottedName();
      Scan(ScanStart::kQuery);
      Note(kind, kReplace, name);
    } else if (in_.Accept("execute")) {
      Note(kPrepared, kRead, in_.DottedName());
      Scan(ScanStart::kQuery);
    } else {
      return false;
    }
    return true;
  }

  TokenCursor in_;
  Span span_;
  Footprint* footprint_;
};

}  // namespace

std::string KeyOf(Mention::Kind kind, const Name& name) {
  std::string key(1, static_cast<char>(kind));
  if (kind == Mention::Kind::kFile) return key + NormalPath(name[0].text);
  const bool is_schema = kind == Mention::Kind::kSchema;
  std::vector<std::string> schema = Map(std::span(name).first(name.size() - (is_schema ? 0 : 1)),
                                        [](const Identifier& part) { return FoldCase(part.text); });
  // A project may create a schema or a catalog that has the alias of a default one.
  if (!is_schema || (schema.size() > 1 && schema[0] == kDefaultCatalog)) ShortenSchema(&schema);
  for (const std::string& part : schema) key.append(part).push_back('\0');
  return is_schema ? key : key + FoldCase(name.back().text);
}

Footprint FootprintOf(const SourceFile& file) {
  Footprint footprint{file.path, file.text};
  footprint.is_numbered = !file.model && IsNumbered(file.path);
  const std::vector<std::vector<Token>> statements = SplitStatements(*file.text);
  for (const std::vector<Token>& tokens : statements)
    StatementScanner(tokens, &footprint).Run(file.model);
  footprint.is_settings =
      !statements.empty() && footprint.mentions.empty() &&
      std::ranges::all_of(statements, [](const auto& tokens) { return tokens[0].key == "set"; });
  return footprint;
}

}  // namespace bowstring
