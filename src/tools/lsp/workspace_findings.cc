// The part of Workspace that sorts findings by the documents that show them.
#include "tools/lsp/workspace.h"

namespace bowstring::lsp {

bool Workspace::IsExcused(const CheckedFile& file, const Diagnostic& finding) const {
  // Unrelated scripts may each create a schema of one name, and then share it.
  const auto is_shared_schema = [&](const Mention& name) {
    return name.kind == Mention::Kind::kSchema && finding.code == ErrorCode::kAlreadyExists &&
           finding.span == SpanOf(name.name);
  };
  return order_.excused.Covers(finding) || std::ranges::any_of(file.shadows, is_shared_schema);
}

std::vector<Workspace::Finding> Workspace::FindingsIn(size_t file) const {
  const CheckedFile& own = parts_[file]->checked;
  std::vector<Finding> list;
  for (const CheckedStatement& statement : own.statements) {
    for (const Diagnostic& finding : statement.findings) {
      const bool is_here = finding.source == own.source.text;
      if (!IsExcused(own, finding))
        list.push_back({&finding, is_here ? finding.span : statement.first_token, is_here});
    }
  }
  return list;
}

std::map<std::string, Workspace::Findings> Workspace::AllFindings() const {
  std::map<std::string, Findings> all;
  for (const auto& [uri, buffer] : buffers_)
    all.emplace(uri, Findings{buffer.client, {}, Mixed(buffer.client.version.value_or(0), 1)});
  const auto add = [&](const std::optional<ClientText>& document, const std::vector<Finding>& list,
                       Version revision) {
    if (!document) return;
    Findings& own = all.try_emplace(document->uri, Findings{*document}).first->second;
    // A generated file that is open is checked as the buffer that it is.
    if (own.document.text != document->text) return;
    own.list.insert(own.list.end(), list.begin(), list.end());
    own.revision = Mixed(own.revision + list.size(), revision);
  };
  for (const Diagnostic& cycle : order_.cycles) {
    if (const auto file = FileWith(cycle.source))
      add(DocumentOf(*file), {{&cycle, cycle.span}}, HashOfText(cycle.Render()));
  }
  for (const Diagnostic& fault : faults_) {
    const auto document = std::ranges::find_if(
        overlaid_, [&](const auto& open) { return open.first->text == fault.source; });
    const auto file = FileWith(fault.source);
    if (document == overlaid_.end() && !file) continue;
    add(file ? DocumentOf(*file) : document->second->client, {{&fault, fault.span}},
        HashOfText(fault.Render()));
  }
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (const std::vector<Finding> list = FindingsIn(i); !list.empty())
      add(DocumentOf(i), list, parts_[i]->checked.findings_revision);
  }
  return all;
}

}  // namespace bowstring::lsp
