// The structs that travel, and how many members each has. Change kFormat with any of them.
#pragma once

#include "distributed/wire/archive.h"
#include "distributed/wire/fragment.h"
#include "functions/aggregate/partial.h"
#include "functions/bind_data.h"
#include "plan/plan_node.h"
#include "tables/file_snapshot.h"

namespace bowstring::wire {

inline constexpr int kFormat = 6;

// clang-format off
template <> inline constexpr int kMembers<Argument> = 2;
template <> inline constexpr int kMembers<BindData::AggregateStep> = 3;
template <> inline constexpr int kMembers<BindData::Cast> = 2;
template <> inline constexpr int kMembers<BindData::NullIf> = 1;
template <> inline constexpr int kMembers<BindData::Registered> = 4;
template <> inline constexpr int kMembers<BindData::SpecialForm> = 1;
template <> inline constexpr int kMembers<ColumnPath> = 3;
template <> inline constexpr int kMembers<Computed> = 2;
template <> inline constexpr int kMembers<DeclaredColumns> = 2;
template <> inline constexpr int kMembers<FileSnapshot> = 7;
template <> inline constexpr int kMembers<FileSnapshot::File> = 4;
template <> inline constexpr int kMembers<Fragment> = 7;
template <> inline constexpr int kMembers<Fragment::Files> = 2;
template <> inline constexpr int kMembers<Fragment::Input> = 1;
template <> inline constexpr int kMembers<Fragment::Series> = 3;
template <> inline constexpr int kMembers<Fragment::Settings> = 7;
template <> inline constexpr int kMembers<Fragment::Target> = 5;
template <> inline constexpr int kMembers<LakeVersion> = 4;
template <> inline constexpr int kMembers<WrongGuessReport> = 5;
template <> inline constexpr int kMembers<AggregateModifiers> = 3;
template <> inline constexpr int kMembers<OrderKey> = 2;
template <> inline constexpr int kMembers<SortOrder> = 2;
template <> inline constexpr int kMembers<Span> = 2;
template <> inline constexpr int kMembers<UsedParts> = 3;

template <> inline constexpr int kMembers<expr::Aggregate> = 4;
template <> inline constexpr int kMembers<expr::Call> = 1;
template <> inline constexpr int kMembers<expr::Cast> = 2;
template <> inline constexpr int kMembers<expr::Column> = 1;
template <> inline constexpr int kMembers<expr::Comparison> = 1;
template <> inline constexpr int kMembers<expr::GetField> = 1;
template <> inline constexpr int kMembers<expr::Lambda> = 2;
template <> inline constexpr int kMembers<expr::Parameter> = 2;
template <> inline constexpr int kMembers<WindowFrame> = 4;
template <> inline constexpr int kMembers<FrameBound> = 3;
template <> inline constexpr int kMembers<expr::Literal> = 1;
template <> inline constexpr int kMembers<expr::Subquery> = 3;
template <> inline constexpr int kMembers<expr::Window> = 5;

template <> inline constexpr int kMembers<plan::Aggregate> = 4;
template <> inline constexpr int kMembers<plan::CteScan> = 4;
template <> inline constexpr int kMembers<plan::Filter> = 1;
template <> inline constexpr int kMembers<plan::Join> = 6;
template <> inline constexpr int kMembers<plan::JoinKey> = 3;
template <> inline constexpr int kMembers<plan::Limit> = 2;
template <> inline constexpr int kMembers<plan::Project> = 1;
template <> inline constexpr int kMembers<plan::RecursiveCte> = 4;
template <> inline constexpr int kMembers<plan::SetOperation> = 3;
template <> inline constexpr int kMembers<plan::Sort> = 2;
template <> inline constexpr int kMembers<plan::Unnest> = 2;
template <> inline constexpr int kMembers<plan::Values> = 2;
template <> inline constexpr int kMembers<plan::Window> = 1;
template <> inline constexpr int kMembers<plan::With> = 2;
// clang-format on

// What comes before the bytes of a fragment. This much is the same in every version.
inline std::string HeaderOf(std::string_view version) {
  return Concat("bowstring ", version, " fragment ", kFormat, "\n");
}

}  // namespace bowstring::wire
