#pragma once

#include "checksum/kernels.h"

void fill(u32* words, int count, u32 seed);
u32 sumOf(const u32* words, int count);
