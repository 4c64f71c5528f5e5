#include "functions/aggregate/grouped_rows.h"

#include <algorithm>
#include <numeric>

#include <arrow/type.h>

#include "common/collections.h"
#include "runtime/steps.h"
#include "vector/column_builder.h"
#include "vector/take.h"

namespace bowstring {
namespace {

class Collector : public Accumulator {
 public:
  Collector(const std::vector<LogicalType>& types, GroupFinisher finish)
      : finish_(std::move(finish)) {
    for (const LogicalType& type : types) columns_.emplace_back(type);
  }

  void Resize(size_t groups) override { group_count_ = groups; }

  Status Update(std::span<const Vector> arguments, Selection groups) override {
    for (size_t i = 0; i < columns_.size(); ++i) columns_[i].Append(arguments[i]);
    group_of_.Append(Vector::Wrap(PhysicalType::kUInt32, groups.size(), groups.data(), nullptr));
    return Status::OK();
  }

  Status Merge(const Accumulator& other, Selection from, Selection to) override {
    const GroupedRows taken = static_cast<const Collector&>(other).Gather(from);
    return Update(taken.columns, taken.Spread(to));
  }

  Result<Vector> Finish(size_t first, size_t count) const override {
    return finish_(Gather(RowsFrom(first, count)));
  }

  size_t bytes() const override {
    size_t bytes = group_of_.bytes() + ((group_of_.size() + group_count_) * sizeof(RowIndex));
    for (const ColumnBuilder& column : columns_) bytes += column.bytes();
    return bytes;
  }

 private:
  GroupedRows Gather(Selection groups) const {
    GroupIndex::Found found = index_.Find(group_of_.View(), group_count_, groups);
    const auto take = [&](const ColumnBuilder& column) { return Take(column.View(), found.rows); };
    return {Map(columns_, take), std::move(found.groups)};
  }

  GroupFinisher finish_;
  std::vector<ColumnBuilder> columns_;
  ColumnBuilder group_of_{LogicalType(TypeId::kUInteger)};
  size_t group_count_ = 0;
  GroupIndex index_;
};

}  // namespace

LogicalType GroupedRows::ListType(const std::vector<LogicalType>& columns) {
  std::vector<LogicalType::Field> fields;
  for (const LogicalType& type : columns) fields.push_back({Concat("c", fields.size()), type});
  return LogicalType::List(LogicalType::Struct(fields));
}

GroupedRows GroupedRows::FromLists(const Vector& lists) {
  GroupedRows grouped;
  std::vector<RowIndex> rows;
  for (const ListRef list : std::span(lists.values<ListRef>(), lists.size())) {
    grouped.groups.push_back({static_cast<uint32_t>(rows.size()), list.size});
    for (RowIndex i = 0; i < list.size; ++i) rows.push_back(list.offset + i);
  }
  grouped.columns = Map(lists.children()[0].children(),
                        [&](const Vector& field) { return Flatten(Take(field, rows)); });
  return grouped;
}

Vector GroupedRows::ToLists() const {
  Vector lists = Vector::Uninitialized(PhysicalType::kList, groups.size());
  std::ranges::copy(groups, lists.mutable_values<ListRef>());
  return Vector::List(std::move(lists), Vector::Struct(columns, columns[0].size()));
}

Vector GroupedRows::ListsOf(size_t column) const {
  Vector lists = Vector::Uninitialized(PhysicalType::kList, groups.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    lists.mutable_values<ListRef>()[i] = groups[i];
    if (groups[i].size == 0) lists.SetNull(i);
  }
  return Vector::List(std::move(lists), columns[column]);
}

std::vector<RowIndex> GroupedRows::Spread(Selection targets) const {
  std::vector<RowIndex> spread;
  for (size_t i = 0; i < groups.size(); ++i)
    spread.insert(spread.end(), groups[i].size, targets[i]);
  return spread;
}

GroupIndex::Found GroupIndex::Find(const Vector& group_of, size_t group_count,
                                   Selection groups) const {
  Sort(group_of, group_count);
  Found found;
  for (const RowIndex group : groups) {
    const RowIndex size = starts_[group + 1] - starts_[group];
    found.groups.push_back({static_cast<uint32_t>(found.rows.size()), size});
    Extend(&found.rows, Selection(by_group_.as<RowIndex>() + starts_[group], size));
  }
  return found;
}

void GroupIndex::Sort(const Vector& group_of, size_t group_count) const {
  const std::scoped_lock lock(mutex_);
  if (by_group_) return;
  starts_.assign(group_count + 2, 0);
  const auto* groups = group_of.values<RowIndex>();
  InSteps(group_of.size(), [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) ++starts_[groups[row] + 2];
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  const Buffer rows = Buffer::Of<RowIndex>(group_of.size());
  InSteps(group_of.size(), [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row)
      rows.as<RowIndex>()[starts_[groups[row] + 1]++] = row;
  });
  by_group_ = rows;
}

std::vector<RowIndex> RowsWithValues(const Vector& values, ListRef group) {
  std::vector<RowIndex> rows;
  for (RowIndex row = group.offset; row < group.offset + group.size; ++row) {
    CountStep();
    if (!values.IsNull(row)) rows.push_back(row);
  }
  return rows;
}

void SortByValue(const Vector& values, std::span<RowIndex> rows) {
  std::ranges::stable_sort(rows, [&](RowIndex a, RowIndex b) {
    CountStep();
    return CompareRows(values, a, values, b) < 0;
  });
}

AggregateKernel Collecting(std::vector<LogicalType> kept, GroupFinisher finish) {
  return {
      .make = [kept = std::move(kept),
               finish = std::move(finish)] { return std::make_unique<Collector>(kept, finish); },
      .keeps_rows = true};
}

}  // namespace bowstring
