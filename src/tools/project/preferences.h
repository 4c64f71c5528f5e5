// The order that is best for each name: it is created, then changed, then read, then dropped.
#pragma once

#include <vector>

#include "tools/project/precedence.h"
#include "tools/project/touches.h"

namespace bowstring {

// Sorts the touches by their position, and by their role where they share one.
void SortTouches(std::vector<Touch>* touches);

// For sorted touches. Moves each that would find the name missing behind the next that provides it.
void MoveBehindProviders(std::vector<Touch>* touches);

// Has the inputs follow the order of each name's touches, also where they read through views.
void AddPreferences(const std::vector<TouchedName>& names, Precedence* graph);

}  // namespace bowstring
