#pragma once
#include <cstdint>

struct TwiceData {
  int64_t n;
  int64_t share;
  int64_t tile;
};
