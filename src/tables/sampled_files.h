// The schema of many remote files in partitions, from the first file and the last. Opening them all
// would cost a query on one partition a request for each of the others.
//
// The schema is a guess, as the types of a CSV file are. A scan checks each file that it opens. If
// one has another column or a wider type, the scan marks the InferenceSample and fails with
// wrong_guess, and the next attempt opens all the files.
#pragma once

#include <optional>

#include "formats/file_set.h"

namespace bowstring {

// Whether the files are remote, partitioned and many, and no guess about them has been wrong.
bool IsWorthSampling(const ReadRequest& request);

// The request for the two files alone.
ReadRequest SampleOf(const ReadRequest& request);

// All the files, given what `read` has made of the sample. Nothing if that lacks a declared column.
std::optional<FileSet> ExtendSample(const FileSet& sample, const ReadRequest& request,
                                    const FormatReader& read, bool is_text);

}  // namespace bowstring
