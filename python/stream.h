#pragma once

#include <bowstring/data_frame.h>

#include "capsules.h"

namespace bowstring::python {

// Starts the query. Reading it lets go of the GIL and heeds Ctrl-C, and dropping it never waits.
ReaderPtr StartStream(const DataFrame& frame);

// The same for a reader that is not ours, to which an exception cannot be handed. One from a signal
// handler is raised as soon as Python runs again.
ReaderPtr StartForeignStream(const DataFrame& frame);

}  // namespace bowstring::python
