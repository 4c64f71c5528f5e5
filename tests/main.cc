// Run from the root of the checkout.
#include <gmock/gmock.h>

#include "slt/slt_file.h"

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  bowstring::RegisterSltTests("tests");
  return RUN_ALL_TESTS();
}
