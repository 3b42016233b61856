#include "checksum/kernels.h"

__global__ void reverseKernel(const u32* in, u32* out) {
  for (int i = threadIdx.x; i < THREADS * WORDS; i += THREADS) out[i] = in[THREADS * WORDS - 1 - i];
}

void reverse(const u32* in, u32* out) { reverseKernel<<<1, THREADS>>>(in, out); }
