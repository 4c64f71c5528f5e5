// What the steps of a LogicalPlanBuilder know of a session.
#pragma once

#include <memory>

#include "binder/binder.h"
#include "bowstring/logical_plan_builder.h"

namespace bowstring {

class TaskContext;

// This class itself stands for no session.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  // For one step.
  virtual Environment MakeEnvironment() const;
  // What can stop that step, or null.
  virtual std::shared_ptr<TaskContext> StartWork() const { return nullptr; }

  // A builder of a new frame, whose columns get identities of their own, for handles.
  static LogicalPlanBuilder Start(const Result<Relation>& relation,
                                  std::shared_ptr<const Surroundings> surroundings);
  // A builder of the frame that has these columns already.
  static LogicalPlanBuilder Resume(const Result<Relation>& relation,
                                   std::shared_ptr<const Surroundings> surroundings);
};

Result<Relation> RelationOf(const LogicalPlanBuilder& builder);

// A frame's plan, made anew, with the identities that its columns had in `before`.
Relation WithOriginsOf(const SQLSchema& before, Relation again);

}  // namespace bowstring
