#include "sandbox/kernel/cores.h"

#include <gtest/gtest.h>

namespace belay::sandbox {
namespace {

TEST(Cores, APinnedThreadGetsItsCoresBack) {
  const int before = count_cores();
  {
    const PinnedToCore pinned;
    EXPECT_EQ(count_cores(), 1);
  }
  EXPECT_EQ(count_cores(), before);
}

}  // namespace
}  // namespace belay::sandbox
