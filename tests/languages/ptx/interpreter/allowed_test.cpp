#include "languages/ptx/interpreter/allowed.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "languages/ptx/interpreter/fusion.h"
#include "languages/ptx/parser.h"
#include "support/files.h"

namespace gpu_reduce::ptx {
namespace {

template <typename T>
std::string bytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// A kernel with the f32 inputs %a to %d, which writes to [%out].
Module kernelOf(std::string_view body) {
  return parse(Blob(fmt::format(R"(.version 8.8
.target sm_90
.address_size 64
.entry k(.param .u64 out, .param .f32 a, .param .f32 b, .param .f32 c, .param .f32 d) {{
  .reg .f32 %a, %b, %c, %d, %x, %y, %z; .reg .b64 %out; .reg .b32 %r; .reg .b16 %h, %k;
  .reg .f64 %u, %v; .reg .pred %p; .local .f32 slot; ld.param.u64 %out, [out];
  ld.param.f32 %a, [a]; ld.param.f32 %b, [b]; ld.param.f32 %c, [c]; ld.param.f32 %d, [d];
  {}
  ret;
}})",
                                body)));
}

Launch launchWith(std::array<float, 4> inputs, uint32_t threads = 1) {
  Launch launch{.block = {threads, 1, 1}, .arguments = {Argument::buffer(Blob::zeros(16))}};
  for (const float input : inputs)
    launch.arguments.push_back({.bytes = Blob(bytesOf(input))});
  return launch;
}

struct Judged {
  Module module;
  Execution reference;
  AllowedResults allowed;

  Judged(Module kernel, const Launch& launch)
      : module(std::move(kernel)),
        reference(interpret(module, launch)),
        allowed(module, launch, {.fileName = "k.ptx"}, reference) {
    EXPECT_EQ(reference.status, Execution::Status::Finished) << reference.diagnosis.message;
  }

  Judged(std::string_view body, std::array<float, 4> inputs, uint32_t threads = 1)
      : Judged(kernelOf(body), launchWith(inputs, threads)) {}

  template <typename T>
  bool allows(T value, uint64_t offset = 0) const {
    return allowed.allows(0, offset, bytesOf(value));
  }

  template <typename T>
  T result(uint64_t offset = 0) const {
    T value;
    std::memcpy(&value, reference.buffers[0].read(offset, sizeof value).data(), sizeof value);
    return value;
  }
};

/// A number whose square is inexact, that square rounded, and what the rounding loses.
constexpr float kFactor = 1.1F;
constexpr float kSquare = kFactor * kFactor;
constexpr float kLost = static_cast<float>(double{kFactor} * kFactor - kSquare);

TEST(AllowedResults, ExactArithmeticHasOne) {
  const Judged run("mul.rn.f32 %x, %a, %a; add.f32 %x, %x, %b; st.global.f32 [%out], %x;",
                   {kFactor, -kSquare});
  EXPECT_TRUE(run.allows(0.0F));
  EXPECT_FALSE(run.allows(kLost));
  EXPECT_EQ(run.allowed.cause(), "");
  EXPECT_TRUE(run.allowed.fixesPrints());
}

TEST(AllowedResults, AllowsFusionWhereASumCancels) {
  for (const std::string_view sum : {
           "sub.f32 %x, %x, %b;",
           "neg.f32 %y, %x; sub.f32 %x, %c, %y; sub.f32 %x, %x, %b;",
           "mov.b32 %r, %x; mov.b32 %y, %r; sub.f32 %x, %y, %b;",
           "st.local.f32 [slot], %x; ld.local.f32 %y, [slot]; sub.f32 %x, %y, %b;",
           "mul.f32 %y, %a, %a; sub.f32 %x, %x, %y;",
           "sub.f32 %x, %x, %x;",
       }) {
    const Judged run(fmt::format("mul.f32 %x, %a, %a; {} st.global.b32 [%out], %x;", sum),
                     {kFactor, kSquare});
    EXPECT_EQ(run.result<float>(), 0) << sum;
    EXPECT_TRUE(run.allows(kLost)) << sum;
    EXPECT_FALSE(run.allows(1e-5F)) << sum;
    EXPECT_FALSE(run.allows(NAN)) << sum;
    EXPECT_EQ(run.allowed.cause(), "mul.f32 at k.ptx:8");
  }
}

TEST(AllowedResults, AllowsFusionOfAnApproximateQuotient) {
  const Judged run(
      "div.approx.f32 %y, %a, %b; sub.f32 %x, %c, %y; add.f32 %x, %x, %y;"
      "st.global.f32 [%out], %x;",
      {1.697265625, 0.06168553605675697, 0.94106125831604});
  EXPECT_EQ(run.result<uint32_t>(), 0x3f70e960U);
  EXPECT_TRUE(run.allows(0x3f70e96e));  // From an H100, with ptxas -O3.
  EXPECT_FALSE(run.allows(0.942F));
}

TEST(AllowedResults, AProductThatReachesNoSumIsExact) {
  const Judged run(
      "mul.f32 %x, %a, %a; st.global.f32 [%out], %x;"
      "mul.f32 %y, %a, %a; add.f32 %y, %y, %b; st.global.f32 [%out+4], %y;",
      {kFactor, 1});
  EXPECT_TRUE(run.allows(kSquare));
  EXPECT_FALSE(run.allows(std::nextafter(kSquare, 0.0F)));
  EXPECT_FALSE(run.allows(std::nextafter(kSquare, 2.0F)));
}

TEST(AllowedResults, AllowsEitherSideOfAThresholdThatIsNear) {
  const std::string_view body =
      "mul.f32 %x, %a, %a; sub.f32 %x, %x, %b; setp.eq.f32 %p, %x, 0.0;"
      "@%p st.global.u32 [%out], 7; st.global.u32 [%out+4], 5;";
  const Judged near(body, {kFactor, kSquare});
  EXPECT_TRUE(near.allows(7));
  EXPECT_TRUE(near.allows(0));
  EXPECT_FALSE(near.allows(1000));
  EXPECT_FALSE(near.allows(6, 4));
  EXPECT_FALSE(Judged(body, {kFactor, 1}).allows(7));
}

TEST(AllowedResults, FollowsAnApproximationIntoAnInteger) {
  const std::string_view body =
      "div.full.f32 %x, %a, %b; cvt.rzi.s32.f32 %r, %x; st.global.u32 [%out], %r;";
  EXPECT_TRUE(Judged(body, {-300, 3}).allows(-99));
  EXPECT_FALSE(Judged(body, {-300, 3}).allows(-90));
  EXPECT_FALSE(Judged(body, {-301, 3}).allows(-99));
}

TEST(AllowedResults, JudgesEachHalfOfAPackedWord) {
  const Judged run(
      "tanh.approx.f32 %x, %a; cvt.rn.f16.f32 %h, %x; cvt.rn.f16.f32 %k, %b;"
      "mov.b32 %r, {%k, %h}; st.global.b32 [%out], %r;",
      {0.5, 3});
  const auto word = run.result<uint32_t>();
  EXPECT_TRUE(run.allows(word + 0x10000));
  EXPECT_FALSE(run.allows(word + 0x400000));
  EXPECT_FALSE(run.allows(word + 0x40));
}

TEST(AllowedResults, JudgesPartsOfADouble) {
  // Just below 1, every byte is another.
  const Judged run("cvt.f64.f32 %u, %a; rsqrt.approx.f64 %v, %u; st.global.b64 [%out], %v;", {1});
  EXPECT_TRUE(run.allows(std::nextafter(1.0, 0.0)));
  EXPECT_FALSE(run.allows(1.0000001));
  EXPECT_TRUE(run.allows(0xffffffff));
  EXPECT_TRUE(run.allows(0x3fefffff, 4));
  EXPECT_FALSE(run.allows(0x12345678));
  EXPECT_FALSE(run.allows(0x3fe00000, 4));
}

TEST(AllowedResults, AnyNanStandsForAnyOther) {
  const Judged run("sqrt.rn.f32 %x, %a; st.global.b32 [%out], %x; st.global.b32 [%out+4], -1;",
                   {-1});
  EXPECT_TRUE(run.allows(0x7fc00000));
  EXPECT_TRUE(run.allows(0xff800001));
  EXPECT_FALSE(run.allows(INFINITY));
  EXPECT_FALSE(run.allows(0.0F));
  EXPECT_FALSE(run.allows(-2, 4));
}

TEST(AllowedResults, AllowsAtomicSumsInAnyOrder) {
  const Judged run(
      "mov.u32 %r, %tid.x; cvt.rn.f32.u32 %x, %r; rcp.rn.f32 %y, %a; fma.rn.f32 %x, %x, %y, %b;"
      "red.global.add.f32 [%out], %x;",
      {7, 0.1}, 128);
  float sum = 0;
  for (int i = 0; i < 128; ++i)
    sum += std::fma(static_cast<float>(i * 37 % 128), 1 / 7.0F, 0.1F);
  EXPECT_TRUE(run.allows(sum));
  EXPECT_FALSE(run.allows(sum - 0.1F));
}

TEST(AllowedResults, AllowsAnythingInUnspecifiedBytes) {
  const Judged run("div.u32 %r, 5, 0; st.global.u32 [%out], %r;", {});
  EXPECT_TRUE(run.allows(uint64_t{0x12345678}));
  EXPECT_FALSE(run.allows(uint64_t{0x112345678}));
  EXPECT_NE(run.allowed.cause(), "");
}

TEST(AllowedResults, AllowsAnyAddress) {
  const Judged run("st.global.u64 [%out], %out; st.global.u64 [%out+8], 1;", {});
  EXPECT_TRUE(run.allows(uint64_t{0x7f3a'5c20'0000}));
  EXPECT_TRUE(run.allows(uint64_t{0x0003'0200'0400}));
  EXPECT_FALSE(run.allows(uint64_t{2}, 8));
}

TEST(AllowedResults, AllowsAnythingIfACorrectRunMayTrap) {
  const Judged run("ex2.approx.f32 %x, %a; setp.neu.f32 %p, %x, 2.0; @%p trap;", {1});
  EXPECT_TRUE(run.allows(123));
  EXPECT_FALSE(run.allowed.fixesPrints());
}

TEST(AllowedResults, AllowsTheSoftmaxOfAnH100ButNoCorruptionOfIt) {
  const std::string input = readFile("corpus/triton/softmax/in0.npy");
  const Launch launch{.grid = {4, 1, 1},
                      .block = {128, 1, 1},
                      .sharedBytes = 16,
                      .arguments = {Argument::buffer(Blob(input.substr(input.size() - 4000))),
                                    Argument::buffer(Blob::zeros(4000)),
                                    {.bytes = Blob(bytesOf(250))},
                                    {.bytes = Blob::zeros(8)},
                                    {.bytes = Blob::zeros(8)}}};
  const Judged run(parse(Blob(readFile("corpus/triton/softmax/k.ptx"))), launch);
  const std::string recorded = readFile("corpus/triton/softmax/recorded/good.arg1.bin");
  ASSERT_EQ(recorded.size(), 4000U);
  EXPECT_NE(recorded, run.reference.buffers[1].flatten());
  for (size_t offset = 0; offset < recorded.size(); offset += 4) {
    float value = 0;
    std::memcpy(&value, &recorded[offset], 4);
    EXPECT_TRUE(run.allowed.allows(1, offset, bytesOf(value))) << offset;
    EXPECT_FALSE(run.allowed.allows(1, offset, bytesOf(value * 1.0001F))) << offset;
  }
}

float resultOfFused(std::string_view body, Fusion::Which which) {
  const Module module = kernelOf(std::string(body) + " st.global.f32 [%out], %x;");
  const std::string text = fuse(module, {which});
  EXPECT_EQ(std::ranges::count(text, '\n'), std::ranges::count(module.text.view(), '\n'));
  return Judged(parse(Blob(text)), launchWith({kFactor, kSquare})).result<float>();
}

TEST(Fusion, TakesEitherProduct) {
  const std::string_view body = "mul.f32 %x, %a, %a; mul.f32 %y, %a, %a; sub.f32 %x,\n %x, %y;";
  EXPECT_EQ(resultOfFused(body, Fusion::Which::None), 0);
  EXPECT_EQ(resultOfFused(body, Fusion::Which::First), kLost);
  EXPECT_EQ(resultOfFused(body, Fusion::Which::Second), -kLost);
}

TEST(Fusion, FollowsWhatRegistersHoldAtTheTime) {
  const auto fused = [](std::string_view body) {
    return resultOfFused(body, Fusion::Which::First);
  };
  EXPECT_EQ(fused("mul.f32 %a, %a, %a; neg.f32 %y, %a; add.f32 %x, %b, %y;"), -kLost);
  EXPECT_EQ(fused("mul.f32 %y, %a, %a; abs.f32 %y, %y; sub.f32 %x, %y, %b;"), 0);
  EXPECT_EQ(fused("mul.f32 %y, %a, %a; setp.eq.f32 %p, %a, %a; @!%p mul.f32 %y, %b, %b;"
                  "sub.f32 %x, %y, %b;"),
            kLost);
  EXPECT_EQ(fused("mul.f32 %y, %a, %a; sub.rn.f32 %x, %y, %b;"), 0);
}

}  // namespace
}  // namespace gpu_reduce::ptx
