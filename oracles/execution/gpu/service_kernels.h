// The kernels that the worker runs for itself.
#pragma once

#include <cstdint>
#include <string_view>

namespace gpu_reduce::gpu {

/// Both kernels take blocks of this size.
constexpr uint32_t kServiceThreads = 256;

/// `fill` fills dynamic shared memory with a word. `compare` takes a block for each page of two
/// buffers, and sets a byte for each page in which they differ.
constexpr std::string_view kServiceKernels = R"(.version 6.0
.target sm_50
.address_size 64
.extern .shared .align 4 .b8 all[];
.entry fill(.param .u32 word) {
  .reg .pred more;
  .reg .b32 value, offset, size, base, at;
  ld.param.u32 value, [word];
  mov.u32 size, %dynamic_smem_size;
  mov.u32 base, all;
  mov.u32 offset, %tid.x;
  shl.b32 offset, offset, 2;
next:
  add.u32 at, base, offset;
  st.volatile.shared.u32 [at], value;
  add.u32 offset, offset, 1024;
  setp.lt.u32 more, offset, size;
  @more bra next;
  ret;
}
.entry compare(.param .u64 left, .param .u64 right, .param .u64 flags) {
  .reg .pred differ;
  .reg .b32 page, thread;
  .reg .b64 offset, at, a<2>, b<2>;
  mov.u32 page, %ctaid.x;
  mov.u32 thread, %tid.x;
  mul.wide.u32 offset, page, 4096;
  mad.wide.u32 offset, thread, 16, offset;
  ld.param.u64 at, [left];
  add.u64 at, at, offset;
  ld.global.v2.b64 {a0, a1}, [at];
  ld.param.u64 at, [right];
  add.u64 at, at, offset;
  ld.global.v2.b64 {b0, b1}, [at];
  setp.ne.b64 differ, a0, b0;
  setp.ne.or.b64 differ, a1, b1, differ;
  ld.param.u64 at, [flags];
  mad.wide.u32 at, page, 1, at;
  @differ st.global.u8 [at], 1;
  ret;
})";

}  // namespace gpu_reduce::gpu
