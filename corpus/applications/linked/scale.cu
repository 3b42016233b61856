__device__ unsigned factor = 7;

__device__ unsigned scaled(unsigned value) { return factor * value; }
