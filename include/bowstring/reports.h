#pragma once

#include <string>
#include <vector>

#include "bowstring/diagnostic.h"
#include "bowstring/export.h"

namespace bowstring {

/// \brief One line: the workflow command with which GitHub Actions marks the finding's place.
BOWSTRING_API std::string FormatForGitHub(const Diagnostic& finding);

/// \brief A SARIF 2.1.0 log of one run, with the findings' places and fixes.
BOWSTRING_API std::string FormatSarif(const std::vector<Diagnostic>& findings);

}  // namespace bowstring
