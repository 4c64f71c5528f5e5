// The statements that the faults are tried on.
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace bowstring::faults {

struct Scenario {
  std::string name;
  // Run first, and again after each success if there is a probe.
  std::string setup;
  std::string sql;
  // For a statement with an effect: a query that shows whether it has had it.
  std::string probe;
};

inline void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.sql; }

std::vector<Scenario> Scenarios();

}  // namespace bowstring::faults
