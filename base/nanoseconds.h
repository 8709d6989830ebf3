#pragma once

#include <algorithm>
#include <cstdint>
#include <ctime>

namespace belay {

inline constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;

// A file's time can be set to anything, so it is brought into range.
inline int64_t nanoseconds_of(const timespec& time) {
  constexpr int64_t kLastSecond = INT64_MAX / kNanosecondsPerSecond - 2;
  return std::clamp<int64_t>(time.tv_sec, 0, kLastSecond) * kNanosecondsPerSecond + time.tv_nsec;
}

}  // namespace belay
