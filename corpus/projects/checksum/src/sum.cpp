#include "checksum/sum.h"

void fill(u32* words, int count, u32 seed) {
  for (int i = 0; i < count; ++i) {
    seed = seed * 1664525u + 1013904223u;
    words[i] = seed ^ (seed >> 15);
  }
}

u32 sumOf(const u32* words, int count) {
  u32 sum = 0;
  for (int i = 0; i < count; ++i) sum = sum * 31u + words[i];
  return sum;
}
