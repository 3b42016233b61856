// Sorts, scans and hashes some keys. ptxas 13.0 miscompiles `Hash`.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <cstdio>

struct Scramble {
  __device__ unsigned operator()(unsigned index) const { return index * 2654435761U >> 7; }
};

struct Hash {
  __device__ unsigned operator()(unsigned key, unsigned sum) const {
    unsigned mixed;
    asm("lop3.b32 %0, %1, %2, %2, 161;" : "=r"(mixed) : "r"(key), "r"(sum));
    return key ^ mixed;
  }
};

int main() {
  thrust::device_vector<unsigned> keys(10000), sums(keys.size());
  thrust::sequence(keys.begin(), keys.end());
  thrust::transform(keys.begin(), keys.end(), keys.begin(), Scramble());
  thrust::sort(keys.begin(), keys.end());
  thrust::inclusive_scan(keys.begin(), keys.end(), sums.begin());
  thrust::transform(keys.begin(), keys.end(), sums.begin(), keys.begin(), Hash());
  std::printf("%u\n", thrust::reduce(keys.begin(), keys.end()));
}
