// Checking and qualifying the names of whole scripts without running them.
#pragma once

#include <vector>

#include "tools/analysis/analyzer.h"

namespace bowstring {

// Its errors and warnings, in the order of the text.
std::vector<Diagnostic> FindingsOf(const SourceFile& file, const AnalyzedStatement& statement);

std::vector<Diagnostic> CheckFile(Analyzer* analyzer, const SourceFile& file);

// Insertions, in the order of the text. Fails with the first error.
Result<std::vector<Fix>> QualifyFile(Analyzer* analyzer, const SourceFile& file);

// The same for just the names that checking warns of, whatever errors there are.
std::vector<Fix> QualifyDoubtfulNames(Analyzer* analyzer, const SourceFile& file);

}  // namespace bowstring
