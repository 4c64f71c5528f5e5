// A workbook's parts are found by their relationships (ECMA-376, part 2), not by their usual names.
#include "formats/excel/workbook.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/excel/cell_range.h"
#include "formats/excel/xml_reader.h"
#include "formats/file_limits.h"
#include "formats/text/chunk_stream.h"

namespace bowstring {
namespace {

struct Relationship {
  // The last word of the type's URI, which the strict and the transitional form share.
  std::string type;
  std::string part;
};

// By id.
using Relationships = std::map<std::string, Relationship, std::less<>>;

// An empty `source` is the package itself.
Result<Relationships> RelationshipsOf(ZipArchive* archive, const std::filesystem::path& source) {
  const std::filesystem::path folder = source.parent_path();
  Relationships found;
  const auto visit = [&](const XmlElement& element, std::string_view /*parent*/) {
    if (element.name() != "Relationship") return Status::OK();
    const std::string_view type = element["Type"];
    std::string target(element["Target"]);
    std::ranges::replace(target, '\\', '/');
    found[std::string(element["Id"])] = {std::string(type.substr(type.rfind('/') + 1)),
                                         (folder / target).lexically_normal().relative_path()};
    return CheckWorkbookEntries(found.size());
  };
  const std::string part = folder / "_rels" / (source.filename().string() + ".rels");
  RETURN_IF_ERROR(VisitElements(archive, part, visit));
  return found;
}

// Empty if there is none.
std::string PartOfType(const Relationships& relationships, std::string_view type) {
  for (const auto& [id, related] : relationships) {
    if (related.type == type) return related.part;
  }
  return {};
}

Status NotXlsx(const InputFile& file, std::string_view what,
               std::string_view hint = "save it as .xlsx") {
  return Error(ErrorCode::kNotSupported, QuoteString(file.name()), " is ", what)
      .Hint(hint)
      .ToStatus();
}

// Excel wraps an encrypted workbook in the same container as its older format has.
Status CheckNotCompoundFile(const InputFile& file) {
  ASSIGN_OR_RETURN(const std::string start, file.ReadStart(4));
  if (start != kCompoundFileMagic) return Status::OK();
  return NotXlsx(file, "an encrypted workbook, or in an older format such as .xls",
                 "save it as .xlsx, without a password");
}

Result<std::string> FindWorkbookPart(const InputFile& file, ZipArchive* archive) {
  ASSIGN_OR_RETURN(const Relationships package, RelationshipsOf(archive, ""));
  std::string part = PartOfType(package, "officeDocument");
  if (part.ends_with(".bin")) return NotXlsx(file, "a binary workbook (.xlsb)");
  if (!part.empty()) return part;
  ASSIGN_OR_RETURN(const bool is_open_document, archive->OpenPart("content.xml"));
  if (is_open_document) return NotXlsx(file, "an OpenDocument file, such as .ods");
  return NotXlsx(file, "a zip archive, but no Excel workbook", "unpack it");
}

struct SheetEntry {
  std::string name;
  Relationship target;
  bool is_hidden;

  bool has_cells() const { return target.type == "worksheet"; }
};

// Also notes in `sheet` what holds for all of them.
Result<std::vector<SheetEntry>> ListSheets(ZipArchive* archive, const std::string& part,
                                           const Relationships& related, Sheet* sheet) {
  std::vector<SheetEntry> entries;
  const auto visit = [&](const XmlElement& element, std::string_view parent) {
    if (parent.empty() && element.name() != "workbook")
      return NotXlsx(sheet->file, "an Office document, but no Excel workbook", "");
    if (element.name() == "workbookPr") {
      if (element.Flag("dateCompatibility") == false)
        sheet->dates = DateSystem::k1900WithoutLeapDay;
      if (element.Flag("date1904") == true) sheet->dates = DateSystem::k1904;
    } else if (element.name() == "calcPr") {
      sheet->awaits_calculation = element.Flag("fullCalcOnLoad") == true;
    } else if (parent == "sheets") {
      const auto target = related.find(element["id"]);
      entries.push_back({std::string(element["name"]),
                         target != related.end() ? target->second : Relationship{"worksheet", ""},
                         element.Find("state").value_or("visible") != "visible"});
      UnescapeWorkbookText(&entries.back().name);
    }
    return CheckWorkbookEntries(entries.size());
  };
  RETURN_IF_ERROR(VisitElements(archive, part, visit));
  if (entries.empty()) return Status::Invalid("it lists no sheets");
  return entries;
}

std::string SheetNames(std::span<const SheetEntry> entries) {
  constexpr size_t kMostShown = 30;
  const auto shown = entries.first(std::min(entries.size(), kMostShown));
  return JoinTexts(Map(shown, [](const SheetEntry& entry) { return QuoteString(entry.name); })) +
         (shown.size() < entries.size() ? " and more" : "");
}

Result<SheetEntry> NamedSheet(const InputFile& file, const std::vector<SheetEntry>& entries,
                              const std::string& wanted) {
  auto found = std::ranges::find_if(
      entries, [&](const SheetEntry& entry) { return EqualsIgnoreCase(entry.name, wanted); });
  const uint32_t position = ParseXmlIndex(wanted).value_or(0);
  if (found == entries.end() && position >= 1 && position <= entries.size())
    found = entries.begin() + position - 1;
  if (found == entries.end()) {
    return Error(ErrorCode::kInvalidArgument, QuoteString(file.name()), " has no sheet ",
                 Excerpt(wanted))
        .Detail("its sheets, which count from 1, are ", SheetNames(entries))
        .ToStatus();
  }
  if (found->has_cells()) return SheetEntry(*found);
  return Error(ErrorCode::kInvalidArgument, "sheet ", QuoteString(found->name), " of ",
               QuoteString(file.name()), " has no cells")
      .Detail("it is a chart, a dialog or a macro")
      .ToStatus();
}

Result<bool> HasValues(ZipArchive* archive, const SheetEntry& entry) {
  struct Finder : XmlHandler {
    Status Start(const XmlElement& element) override {
      has_value |= element.name() == "v" || element.name() == "is" || element.name() == "f";
      return Status::OK();
    }
    bool has_value = false;
  } finder;
  ASSIGN_OR_RETURN(const bool exists, archive->OpenPart(entry.target.part));
  if (!exists) return Status::Invalid("the part of sheet ", QuoteString(entry.name), " is missing");
  for (XmlReader reader(archive, &finder); !reader.has_ended() && !finder.has_value;)
    RETURN_IF_ERROR(reader.ParseBlock());
  return finder.has_value;
}

// Reading just the first of several sheets would leave rows out unseen.
Result<SheetEntry> OnlySheet(const InputFile& file, ZipArchive* archive,
                             const std::vector<SheetEntry>& entries) {
  std::vector<SheetEntry> visible = entries, filled;
  std::erase_if(visible, [](const SheetEntry& own) { return own.is_hidden || !own.has_cells(); });
  for (size_t i = 0; visible.size() > 1 && i < visible.size() && filled.size() < 2; ++i) {
    ASSIGN_OR_RETURN(const bool has_values, HasValues(archive, visible[i]));
    if (has_values) filled.push_back(visible[i]);
  }
  if (!visible.empty() && filled.size() < 2)
    return SheetEntry(filled.empty() ? visible[0] : filled[0]);
  return Error(ErrorCode::kAmbiguousFile, QuoteString(file.name()), " has ",
               visible.empty() ? "no visible sheet of cells" : "several sheets")
      .Detail("its sheets are ", SheetNames(entries))
      .Hint("name one, as in read_xlsx(", QuoteString(file.name()),
            ", sheet = ", QuoteString((filled.empty() ? entries : filled)[0].name), ")")
      .ToStatus();
}

}  // namespace

std::string Sheet::Where() const {
  return Concat("sheet ", QuoteString(name), " of ", QuoteString(file.name()));
}

std::string Sheet::Where(uint32_t row) const { return Concat("row ", row + 1, " of ", Where()); }

std::string Sheet::Where(uint32_t column, uint32_t row) const {
  return Concat("cell ", CellName(column, row), " of ", Where());
}

Result<Sheet> FindSheet(const InputFile& file, const std::optional<std::string>& wanted) {
  Sheet sheet{file};
  std::vector<SheetEntry> entries;
  RETURN_IF_ERROR(GuardRead(file.name(), [&] {
    RETURN_IF_ERROR(CheckNotCompoundFile(file));
    ASSIGN_OR_RETURN(const auto archive, ZipArchive::Open(file));
    ASSIGN_OR_RETURN(const std::string part, FindWorkbookPart(file, archive.get()));
    ASSIGN_OR_RETURN(const Relationships related, RelationshipsOf(archive.get(), part));
    ASSIGN_OR_RETURN(entries, ListSheets(archive.get(), part, related, &sheet));
    if (!wanted) {
      ASSIGN_OR_RETURN(const SheetEntry only, OnlySheet(file, archive.get(), entries));
      entries = {only};
    }
    sheet.strings_part = PartOfType(related, "sharedStrings");
    return ReadNumberFormats(archive.get(), PartOfType(related, "styles")).Value(&sheet.formats);
  }));
  ASSIGN_OR_RETURN(const SheetEntry entry,
                   wanted ? NamedSheet(file, entries, *wanted) : SheetEntry(entries[0]));
  sheet.name = entry.name;
  sheet.part = entry.target.part;
  return sheet;
}

}  // namespace bowstring
