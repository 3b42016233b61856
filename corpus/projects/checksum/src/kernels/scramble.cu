#include "checksum/bits.cuh"

struct State {
  u32 w[WORDS];
  u32 sum;
  __device__ void absorb(u32 x) { sum = sum * 33u + x; }
};

__device__ __forceinline__ void stage0(State& s, const u32* in) {
  s.w[1] = ((u32)util::lesser<unsigned short>(s.w[0], s.w[0]) ^ util::rotl<15>(s.w[9]));
  s.w[12] = __vmins2(__usad(s.w[12], s.w[7], s.w[0]), s.w[0]);
  s.absorb(s.w[12]);
  s.w[10] = in[3];
  if ((int)s.w[12] < (int)s.w[12]) {
    s.w[1] = util::rotl<15>(0x9a4ed579u);
    s.w[14] = (s.w[10] > s.w[12] ? (u32)util::greater<short>(util::rotl<31>(s.w[2]), (s.w[12] + s.w[12])) : __usad(((int)s.w[1] > (int)s.w[1] ? s.w[4] : s.w[10]), s.w[12], s.w[8]));
    s.w[6] = util::rotl<20>(((int)s.w[14] <= (int)s.w[14] ? s.w[10] : 0x7fffffffu));
    if (s.w[1] == s.w[10]) {
      s.w[6] = __usad((u32)__mulhi(s.w[12], s.w[6]), s.w[11], s.w[6]);
      s.w[14] = (u32)(signed char)s.w[0];
    } else {
      s.w[5] = (0x7u | s.w[6]);
    }
  } else {
    s.w[5] = (0x8u | s.w[6]);
    s.w[13] = ((int)s.w[14] >= (int)s.w[14] ? s.w[5] : 0x2180f485u);
  }
  s.w[7] = __umulhi((0x100u | s.w[13]), (0x6u | s.w[5]));
  s.w[3] = (s.w[5] | 0xabf162bbu);
  s.w[10] = (s.w[13] >= s.w[9] ? __vsub2(0x8u, s.w[13]) : s.w[8]);
  s.w[6] = ((int)s.w[15] < (int)s.w[3] ? __umulhi(0x1000000u, s.w[3]) : s.w[3]);
  s.w[4] = __usad((u32)__mulhi(util::rotl<15>(0x1fu), s.w[6]), (0x8a4785dcu - s.w[7]), 0x0u);
  if (s.w[4] > s.w[2]) {
    s.w[5] = ((0x283d142cu + s.w[4]) ^ s.w[12]);
  }
  s.w[9] = (((0xfffffffeu + 0xffu) & s.w[5]) ^ s.w[14]);
  s.w[3] = (u32)(unsigned char)0xffffu;
  for (u32 i0 = 6u; i0 != 0; --i0) {
    s.w[2] = __usad(s.w[3], s.w[3], 0x1du);
    s.w[1] = (0u - (u32)((int)s.w[3] == (int)0x707f8f52u));
    s.w[8] = (__usad(s.w[13], s.w[3], s.w[2]) | (0x400000u ^ s.w[6]));
  }
}

__device__ __forceinline__ void stage1(State& s, const u32* in) {
  s.w[13] = __vmins2(s.w[8], s.w[1]);
  s.absorb(s.w[8]);
  s.w[11] = in[14];
  s.w[11] = (s.w[11] ^ s.w[11]);
  s.w[11] = (u32)__mulhi(0x9u, s.w[13]);
  s.w[8] = (u32)__mulhi((0x0u ^ s.w[9]), s.w[11]);
  s.w[7] = (u32)util::lesser<unsigned short>(s.w[7], 0x0u);
  s.w[13] = ((u32)(signed char)0x1eu | (u32)__mulhi(s.w[7], s.w[5]));
  s.w[9] = ((int)s.w[13] > (int)s.w[8] ? s.w[7] : s.w[10]);
  s.absorb(s.w[7]);
  s.w[6] = in[15];
  s.w[4] = (u32)(signed char)s.w[15];
  s.w[6] = (s.w[1] < 0x100000u ? s.w[4] : 0x2u);
  s.w[12] = (u32)(s.w[12] <= 0x2u);
  s.w[11] = __vmaxu2(s.w[2], s.w[4]);
  s.w[5] = (s.w[6] != 0x82e615ebu ? 0x10000u : s.w[6]);
  s.w[8] = (u32)util::greater<unsigned short>((s.w[6] < s.w[12] ? s.w[12] : 0x0u), util::rotl<6>(s.w[5]));
  s.w[0] = (u32)__mulhi((u32)__mulhi(util::rotl<26>(s.w[15]), s.w[1]), (s.w[8] >= s.w[5] ? 0xdc242ebau : s.w[11]));
  if ((int)s.w[11] <= (int)s.w[5]) {
    for (u32 i1 = 2u; i1 != 0; --i1) {
      s.w[5] = ((u32)(unsigned char)0xbu & (u32)((int)s.w[4] < (int)s.w[6]));
      s.w[5] = (s.w[0] != 0x2028e20du ? s.w[5] : 0x8u);
      s.w[7] = (0u - (u32)((int)s.w[5] != (int)s.w[5]));
      s.w[13] = ((0u - (u32)((int)s.w[4] == (int)0x5u)) ^ (s.w[5] < s.w[7] ? s.w[2] : s.w[7]));
    }
  } else {
    s.w[10] = __usad((u32)util::lesser<short>(0x2000000u, s.w[13]), (0u - (u32)(s.w[13] > 0x20u)), s.w[0]);
    s.w[7] = (u32)(unsigned char)s.w[7];
  }
}

__device__ __forceinline__ void stage2(State& s, const u32* in) {
  s.w[11] = (s.w[5] < 0x40000000u ? 0x16u : 0x2u);
  s.w[14] = (u32)util::lesser<unsigned short>((u32)__mulhi(s.w[11], 0x100u), (0xfu ^ s.w[6]));
  s.w[8] = __usad(0x80u, 0x10u, s.w[7]);
  s.w[7] = __usad((__umulhi(0xd3ce2415u, 0x4u) - 0x100u), s.w[4], s.w[6]);
  if (s.w[12] < 0x800u) {
    s.w[8] = __usad((s.w[7] ^ s.w[14]), s.w[7], s.w[5]);
    s.w[5] = (u32)((int)s.w[1] > (int)0x2u);
  } else {
    s.w[10] = __vmaxu2(s.w[7], s.w[5]);
  }
  s.w[3] = __vmaxu2(((u32)util::lesser<short>(s.w[10], s.w[5]) + (s.w[3] < s.w[2] ? 0x1u : s.w[5])), s.w[8]);
  s.w[8] = (u32)(unsigned char)s.w[0];
  s.w[13] = (0u - (u32)(s.w[13] > s.w[3]));
  s.w[13] = ((u32)(unsigned char)0xbb0543bfu & s.w[8]);
  s.w[3] = (s.w[13] ^ 0x11u);
  s.w[6] = (u32)util::lesser<unsigned short>(0x400000u, s.w[13]);
  if (s.w[3] >= 0x8u) {
    s.w[1] = (s.w[3] >= s.w[8] ? s.w[13] : s.w[11]);
    if (s.w[15] < s.w[9]) {
      s.w[7] = (s.w[2] ^ 0x0u);
    }
  } else {
    s.w[4] = __umulhi((0u - (u32)(s.w[6] <= s.w[1])), util::rotl<31>(0x100u));
  }
  if (s.w[6] != s.w[7]) {
    s.w[10] = (u32)(s.w[1] >= 0x1u);
    s.w[8] = (0u - (u32)(s.w[0] >= s.w[4]));
    s.w[10] = util::rotl<13>(((0x4u & 0x7fffffffu) - util::rotl<1>(s.w[4])));
    for (u32 i1 = s.w[11] & 3u; i1 != 0; --i1) {
      s.w[6] = (s.w[12] & s.w[8]);
    }
  } else {
    s.w[3] = __usad((util::rotl<29>(0x1eu) ^ 0x98459df1u), (u32)(unsigned char)s.w[7], 0xe10f6ba1u);
    s.w[9] = (0u - (u32)(s.w[7] < s.w[6]));
  }
}

__device__ __forceinline__ void stage3(State& s, const u32* in) {
  if ((int)s.w[12] != (int)s.w[6]) {
    s.w[8] = util::rotl<1>(0x1au);
  }
  for (u32 i0 = 3u; i0 != 0; --i0) {
    s.w[15] = (__umulhi(s.w[9], s.w[13]) ^ s.w[8]);
    s.w[6] = (__vmaxu2(s.w[11], s.w[7]) * util::rotl<7>(s.w[15]));
    s.w[11] = (u32)(short)(u32)__mulhi(s.w[13], s.w[10]);
    s.w[12] = util::rotl<8>(0x2u);
  }
  if ((int)s.w[6] > (int)s.w[11]) {
    s.w[3] = (u32)(signed char)0x8000u;
  }
  s.w[8] = (u32)__mulhi(s.w[11], s.w[12]);
  s.w[10] = (0xffffu | s.w[3]);
  s.w[1] = __usad((u32)(s.w[14] == s.w[8]), (s.w[8] > s.w[15] ? s.w[10] : 0x1u), 0x7fffu);
  s.w[11] = (u32)(short)0x14u;
  s.w[7] = __usad((u32)(signed char)(s.w[11] ^ s.w[10]), util::rotl<30>(__usad(s.w[11], s.w[1], s.w[12])), s.w[2]);
  for (u32 i0 = 2u; i0 != 0; --i0) {
    s.w[15] = (u32)__mulhi(s.w[9], s.w[7]);
  }
  s.w[15] = util::rotl<20>(util::rotl<29>(s.w[7]));
  s.w[4] = (u32)__mulhi(__usad(0x80000000u, 0x1ad10e75u, 0x4u), __vadd2(s.w[7], 0x2u));
  s.w[6] = (u32)__mulhi(__umulhi(util::rotl<14>(s.w[10]), (0x80000000u & 0x7fffu)), s.w[15]);
  s.w[14] = util::rotl<25>(s.w[12]);
  s.w[5] = __usad(__usad(0x17u, 0xa8e827a2u, s.w[6]), s.w[9], s.w[10]);
  s.w[3] = (u32)util::greater<unsigned short>(s.w[6], s.w[14]);
  s.w[5] = ((s.w[3] & s.w[13]) - 0x10000u);
  s.w[6] = (s.w[3] > s.w[3] ? s.w[15] : s.w[3]);
}

__device__ __forceinline__ void stage4(State& s, const u32* in) {
  s.w[11] = util::rotl<24>(util::rotl<8>(s.w[1]));
  s.w[8] = __vsub2((s.w[8] ^ s.w[11]), 0x8000u);
  s.w[1] = (__usad(__vadd2(0x67e1803eu, 0x10000u), __vsub2(s.w[15], s.w[12]), s.w[14]) | s.w[11]);
  s.w[12] = (u32)__mulhi((u32)(s.w[6] == 0xfed569b8u), s.w[11]);
  for (u32 i0 = s.w[12] & 3u; i0 != 0; --i0) {
    s.w[1] = (util::rotl<19>((s.w[8] <= s.w[2] ? s.w[1] : s.w[8])) & __umulhi(util::rotl<31>(s.w[1]), s.w[7]));
    s.w[10] = (0x7fffffffu & s.w[15]);
    s.w[9] = (s.w[8] ^ s.w[1]);
    for (u32 i1 = 3u; i1 != 0; --i1) {
      s.w[14] = __vadd2((u32)(signed char)0xcu, s.w[10]);
    }
    s.w[12] = (s.w[9] < s.w[9] ? (u32)(short)s.w[14] : (u32)util::lesser<short>(s.w[15], s.w[10]));
  }
  if (s.w[1] <= 0x4u) {
    s.w[2] = (u32)(signed char)(0x4u & s.w[12]);
    for (u32 i1 = 3u; i1 != 0; --i1) {
      s.w[15] = (s.w[12] < s.w[2] ? (s.w[0] & s.w[0]) : 0x1u);
    }
    s.w[10] = (u32)(signed char)s.w[5];
    if ((int)s.w[2] > (int)0x2000u) {
      s.w[13] = ((int)s.w[10] > (int)0x3c3a03e0u ? s.w[3] : s.w[9]);
    }
  } else {
    s.w[11] = (u32)__mulhi((u32)(unsigned char)s.w[15], s.w[10]);
    s.w[0] = (u32)(s.w[5] == s.w[3]);
  }
  s.w[5] = ((s.w[13] - 0xffffffffu) & s.w[10]);
  s.w[3] = (u32)util::greater<short>(s.w[0], s.w[6]);
  s.w[5] = (__umulhi(s.w[2], s.w[11]) ^ util::rotl<5>(0xd455bc92u));
  s.w[0] = util::rotl<4>((u32)util::lesser<short>(s.w[11], s.w[10]));
  s.w[15] = (s.w[0] >= 0x0u ? (__umulhi(s.w[7], s.w[13]) & s.w[3]) : (u32)__mulhi(s.w[5], 0x11u));
}

__global__ void scrambleKernel(const u32* in, u32* out) {
  __shared__ u32 tile[THREADS];
  const u32 tid = threadIdx.x;
  in += tid * WORDS;
  out += tid * WORDS;
  State s;
  s.sum = 0;
#pragma unroll
  for (int i = 0; i < WORDS; ++i) s.w[i] = in[i];
  stage0(s, in);
  s.w[7] = __shfl_xor_sync(0xffffffffu, s.w[8], 14);
  stage1(s, in);
  stage2(s, in);
  stage3(s, in);
  s.w[1] = __shfl_xor_sync(0xffffffffu, s.w[1], 7);
  stage4(s, in);
  s.w[11] = __shfl_xor_sync(0xffffffffu, s.w[0], 7);
  s.w[0] ^= s.sum;
#pragma unroll
  for (int i = 0; i < WORDS; ++i) out[i] = s.w[i];
}

void scramble(const u32* in, u32* out) { scrambleKernel<<<1, THREADS>>>(in, out); }
