// CTEs whose rows are stored: those that are read several times, and recursive ones.
#pragma once

#include <utility>

#include "execution/physical_operator.h"

namespace bowstring {

// The definition gives all its columns.
class PhysicalWith : public PhysicalOperator {
 public:
  PhysicalWith(PlanPtr node, PhysicalPtr definition, PhysicalPtr body)
      : PhysicalOperator(std::move(node)),
        definition_(std::move(definition)),
        body_(std::move(body)) {}

 private:
  Result<Pipeline> OpenPipeline(ExecutionContext* context, const Filters& filters) const override;

  PhysicalPtr definition_;
  PhysicalPtr body_;
};

// The anchor and the step give all their columns.
class PhysicalRecursiveCte : public PhysicalOperator {
 public:
  PhysicalRecursiveCte(PlanPtr node, PhysicalPtr anchor, PhysicalPtr step)
      : PhysicalOperator(std::move(node)), anchor_(std::move(anchor)), step_(std::move(step)) {}

 private:
  Result<Pipeline> OpenPipeline(ExecutionContext* context, const Filters& filters) const override;

  PhysicalPtr anchor_;
  PhysicalPtr step_;
};

// `columns` are those that are used above.
class PhysicalCteScan : public PhysicalOperator {
 public:
  PhysicalCteScan(PlanPtr node, ColumnSet columns)
      : PhysicalOperator(std::move(node)), columns_(std::move(columns)) {}

 private:
  Result<Pipeline> OpenPipeline(ExecutionContext* context, const Filters& filters) const override;

  ColumnSet columns_;
};

}  // namespace bowstring
