// nvcc gives the closure of a lambda for host and device one more pointer, so `count` lies later.
#include <cstdio>
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 8
#error this GCC is too old
#endif
template <class Body> struct Loop { Body body; int count; };
template <class Body> __global__ void run(Loop<Body> loop) {
  if (threadIdx.x < loop.count) loop.body(threadIdx.x);
}
template <class Body> void each(int count, Body body) { run<<<1, 8>>>(Loop<Body>{body, count}); }
int main() {
  int *out, values[4], step = 3;
  cudaMalloc(&out, sizeof values);
  each(4, [=] __host__ __device__(int i) { out[i] = i * step; });
  each(4, [=] __device__(int i) { out[i] += 1; });
  cudaMemcpy(values, out, sizeof values, cudaMemcpyDeviceToHost);
  printf("%d\n", values[3]);
}
