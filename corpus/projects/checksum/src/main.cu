#include <stdio.h>

#include "checksum/sum.h"

int main() {
  const int count = THREADS * WORDS;
  static u32 words[count];
  fill(words, count, 2026);

  u32 *a, *b;
  cudaMalloc(&a, sizeof words);
  cudaMalloc(&b, sizeof words);
  cudaMemcpy(a, words, sizeof words, cudaMemcpyHostToDevice);
  scramble(a, b);
  reverse(b, a);
  if (cudaMemcpy(words, a, sizeof words, cudaMemcpyDeviceToHost) != cudaSuccess) return 2;
  printf("checksum %08x\n", sumOf(words, count));
  return 0;
}
