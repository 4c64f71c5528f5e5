// The identities of a frame's columns, by which a handle finds its column in later steps.
#pragma once

#include "binder/relation.h"

namespace bowstring {

// The relation as a new frame: each column gets an identity that descends from its last one.
Result<Relation> WithNewOrigins(Relation relation);

// A frame that has been bound again, with the identities that its columns had in `before`.
Relation WithOriginsOf(const SQLSchema& before, Relation again);

}  // namespace bowstring
