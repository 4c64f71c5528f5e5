#include "tools/lsp/workspace.h"

#include <filesystem>

#include <arrow/util/uri.h>

#include "common/collections.h"
#include "io/remote/url.h"
#include "tools/lsp/unrelated_scripts.h"

namespace bowstring::lsp {
namespace {

std::string UriOfPath(const std::string& path) {
  std::error_code ignored;
  return "file://" +
         PercentEncoded(std::filesystem::absolute(path, ignored).lexically_normal().string(), "/");
}

bool IsSameModel(const SourceFile& a, const SourceFile& b) {
  if (!a.model || !b.model) return a.model.has_value() == b.model.has_value();
  return a.model->name == b.model->name && a.model->is_view == b.model->is_view;
}

Version ShapeOf(const Footprint& file) {
  Version shape = HashOfText(file.path) + int{file.is_settings};
  for (const Mention& name : file.mentions)
    shape = Mixed(Mixed(shape + static_cast<int>(name.action), int{name.is_optional}),
                  HashOfText(name.key) + name.within.value_or(-1));
  return shape;
}

// Such a file is what dbt makes SQL from.
bool IsTemplate(std::string_view text) {
  return text.find("{{") != text.npos || text.find("{%") != text.npos;
}

}  // namespace

std::optional<std::string> PathOfUri(std::string_view uri) {
  for (const std::string_view start : {"file://localhost/", "file:///", "file:/"}) {
    if (!AsciiEqualsIgnoreCase(uri.substr(0, start.size()), start)) continue;
    std::string path = arrow::util::UriUnescape(uri.substr(start.size() - 1));
    // Two slashes start the name of another host.
    if (path.starts_with("//") || path.find('\0') != std::string::npos) break;
    return path;
  }
  return std::nullopt;
}

Workspace::Workspace(SessionPtr session, std::vector<std::vector<std::string>> paths, bool may_read)
    : paths_(std::move(paths)), may_read_(may_read), check_(std::move(session)) {}

void Workspace::AddFolder(const std::string& path) {
  folders_.push_back(path);
  ForgetDisk();
}

void Workspace::RemoveFolder(const std::string& path) {
  std::erase(folders_, path);
  ForgetDisk();
}

void Workspace::SetBuffer(ClientText buffer) {
  const auto [place, is_new] = buffers_.try_emplace(buffer.uri);
  DocumentPtr& document = place->second.document;
  if (is_new) {
    document = std::make_shared<Document>(PathOfUri(buffer.uri).value_or(buffer.uri));
    ForgetDisk();
  }
  document->text = buffer.text;
  if (buffer.text->starts_with(kUtf8Mark)) {
    document->text = std::make_shared<const std::string>(
        std::string(*buffer.text).replace(0, kUtf8Mark.size(), kUtf8Mark.size(), ' '));
  }
  place->second.client = std::move(buffer);
  needs_check_ = true;
}

void Workspace::CloseBuffer(const std::string& uri) {
  overlaid_.clear();
  buffers_.erase(uri);
  ForgetDisk();
}

const ClientText* Workspace::FindBuffer(const std::string& uri) const {
  const auto found = buffers_.find(uri);
  return found != buffers_.end() ? &found->second.client : nullptr;
}

void Workspace::ReadDisk() {
  failures_.clear();
  sources_ = Sources(&failures_);
  for (const auto& group : paths_.empty() ? std::vector(1, folders_) : paths_)
    std::ignore = sources_.AddPaths(group);
  // A folder may well have no SQL in it yet.
  std::erase_if(failures_, [&](const Status& failure) {
    return paths_.empty() && failure.message().find("no .sql file") != std::string::npos;
  });
  for (auto& [uri, buffer] : buffers_)
    buffer.document->identity = IdentityOf(buffer.document->path);
  check_.ForgetData();
  shape_ = 0;
}

// By identity, as a client may know a file by another path.
void Workspace::OverlayBuffers() {
  std::map<Document::Identity, const Buffer*> open;
  for (const auto& [uri, buffer] : buffers_) {
    if (buffer.document->identity) open.emplace(*buffer.document->identity, &buffer);
  }
  overlaid_.clear();
  for (const DocumentPtr& document : sources_.documents()) {
    const auto found = document->identity ? open.find(*document->identity) : open.end();
    if (found == open.end()) continue;
    document->text = found->second->document->text;
    overlaid_.emplace(document, found->second);
  }
}

std::vector<Input> Workspace::Inputs() {
  std::vector<Input> inputs;
  std::vector<DocumentPtr> strays;
  // A `.read` can lead to a further file, which may be open too.
  for (size_t known = SIZE_MAX; std::exchange(known, sources_.documents().size()) != known;) {
    OverlayBuffers();
    std::unordered_set<const Buffer*> placed;
    for (const auto& [document, buffer] : overlaid_) placed.insert(buffer);
    strays.clear();
    for (const auto& [uri, buffer] : buffers_) {
      if (placed.contains(&buffer)) continue;
      overlaid_.emplace(buffer.document, &buffer);
      strays.push_back(buffer.document);
    }
    inputs = sources_.Inputs(may_read_, strays);
  }
  if (std::ranges::any_of(inputs, [](const Input& input) { return input.document == nullptr; })) {
    std::erase_if(inputs, [&](const Input& input) {
      return std::ranges::count(strays, input.document) > 0 && IsTemplate(*input.document->text);
    });
  }
  for (first_stray_ = inputs.size();
       first_stray_ > 0 && std::ranges::count(strays, inputs[first_stray_ - 1].document) > 0;)
    --first_stray_;
  return inputs;
}

Workspace::PartPtr Workspace::PartFor(const Input::Part& part) {
  const SourceFile& file = part.file;
  for (auto [old, end] = old_parts_.equal_range(file.path); old != end; ++old) {
    const SourceFile& own = old->second->checked.source;
    if ((own.text != file.text && *own.text != *file.text) || !IsSameModel(own, file)) continue;
    old->second->document = part.document;
    return std::move(old_parts_.extract(old).mapped());
  }
  Footprint footprint = FootprintOf(file);
  const Version shape = ShapeOf(footprint);
  return std::make_shared<Part>(CheckedFile{file}, std::move(footprint), shape, part.document);
}

void Workspace::Arrange(const std::vector<Input>& inputs) {
  for (const PartPtr& part : parts_) old_parts_.emplace(part->checked.source.path, part);
  const OnExit forget([&] { old_parts_.clear(); });
  std::vector<std::vector<PartPtr>> parts;
  std::unordered_set<std::string> missing;
  Version shape = 1;
  faults_.clear();
  for (const Input& input : inputs) {
    parts.push_back(Map(input.parts, [&](const Input::Part& part) { return PartFor(part); }));
    for (const PartPtr& part : parts.back()) shape = Mixed(shape + parts.size(), part->shape);
    for (const Name& name : input.missing_tables)
      missing.insert(KeyOf(Mention::Kind::kTable, name));
    for (const Diagnostic& fault : input.faults) faults_.push_back(fault);
  }
  // A cycle's error and the excused names point into the texts.
  if (std::exchange(shape_, shape) != shape || !order_.cycles.empty() || !missing.empty()) {
    std::vector<OrderInput> unordered;
    for (size_t i = 0; i < inputs.size(); ++i) {
      unordered.push_back(
          {Map(parts[i], [](auto& part) -> const Footprint* { return &part->footprint; }),
           paths_.empty() ? 0 : inputs[i].group, inputs[i].is_named});
    }
    order_ = paths_.empty() ? OrderScripts(check_.session(), std::move(unordered))
                            : OrderFiles(check_.session(), unordered);
    FindShadows(parts);
  }
  parts_.clear();
  for (const size_t input : order_.order) Extend(&parts_, parts[input]);
  for (size_t i = 0; i < parts_.size(); ++i) {
    parts_[i]->checked.shadows = shadows_[i];
    if (!missing.empty()) order_.excused.Add(parts_[i]->footprint, missing);
  }
}

// The files that `-f` names are one program, in which a second CREATE is an error.
void Workspace::FindShadows(const std::vector<std::vector<PartPtr>>& parts) {
  std::unordered_map<std::string_view, size_t> creators;
  shadows_.clear();
  for (const size_t input : order_.order) {
    for (const PartPtr& part : parts[input]) {
      shadows_.emplace_back();
      for (const Mention* name : OwnNames(part->footprint)) {
        const size_t earlier =
            std::exchange(creators.try_emplace(name->key, input).first->second, input);
        if (earlier != input && (paths_.empty() || input >= first_stray_))
          shadows_.back().push_back(*name);
      }
    }
  }
}

bool Workspace::Refresh() {
  if (!needs_check_) return false;
  if (needs_reading_) ReadDisk();
  needs_reading_ = false;
  Arrange(Inputs());
  check_.Run(Map(parts_, [](const PartPtr& part) { return &part->checked; }));
  needs_check_ = false;
  return true;
}

std::optional<ClientText> Workspace::DocumentOf(size_t file) const {
  const Part& part = *parts_[file];
  if (part.document != nullptr) return ClientTextOf(part.document);
  // dbt's compiled file counts only if it is there, and has this very text.
  const SourceFile& source = part.checked.source;
  if (!IdentityOf(source.path) || !source.model) return std::nullopt;
  const Result<Document> compiled = Document::Read(source.path);
  if (!compiled.ok() || *compiled->text != *source.text) return std::nullopt;
  return ClientText{UriOfPath(source.path), source.text};
}

ClientText Workspace::ClientTextOf(const DocumentPtr& document) const {
  const auto found = overlaid_.find(document);
  if (found != overlaid_.end()) return found->second->client;
  return {UriOfPath(document->path), document->text};
}

std::vector<size_t> Workspace::FilesOf(const std::string& uri) const {
  const std::optional<std::string> path = PathOfUri(uri);
  const auto identity = path && !buffers_.contains(uri) ? IdentityOf(*path) : std::nullopt;
  std::vector<size_t> files;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const DocumentPtr& document = parts_[i]->document;
    const auto open = overlaid_.find(document);
    if (open != overlaid_.end() ? open->second->client.uri == uri
                                : document != nullptr && identity && document->identity == identity)
      files.push_back(i);
  }
  return files;
}

std::optional<size_t> Workspace::FileWith(const TextPtr& text) const {
  for (size_t i = 0; i < parts_.size(); ++i) {
    const Part& part = *parts_[i];
    if (part.checked.source.text == text || (part.document && part.document->text == text))
      return i;
  }
  return std::nullopt;
}

}  // namespace bowstring::lsp
