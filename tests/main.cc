// Run from the root of the checkout.
#include <cstdlib>

#include <gmock/gmock.h>

#include "slt/slt_file.h"

int main(int argc, char** argv) {
  // The property tests draw the same cases each time, unless told otherwise.
  setenv("RC_PARAMS", "seed=1 max_success=300 verbose_progress=0", 0);
  testing::InitGoogleMock(&argc, argv);
  bowstring::RegisterSltTests("tests");
  return RUN_ALL_TESTS();
}
