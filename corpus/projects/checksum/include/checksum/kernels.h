#pragma once

typedef unsigned int u32;
typedef unsigned long long u64;

// Each takes THREADS * WORDS words on the device.
void scramble(const u32* in, u32* out);
void reverse(const u32* in, u32* out);
