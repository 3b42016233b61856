// The video instructions, which compute on bytes and half-words of 32-bit registers.
#include "languages/ptx/operations/families.h"

namespace gpu_reduce::ptx {
namespace {

using Binary = int64_t (*)(int64_t a, int64_t b);
using S = int64_t;

constexpr Named<Binary> kFunctions[] = {
    {"vadd", [](S a, S b) { return a + b; }},
    {"vsub", [](S a, S b) { return a - b; }},
    {"vabsdiff", [](S a, S b) { return std::abs(a - b); }},
    {"vavrg", [](S a, S b) { return (a + b + (a + b >= 0)) >> 1; }},
    {"vmin", [](S a, S b) { return std::min(a, b); }},
    {"vmax", [](S a, S b) { return std::max(a, b); }}};

constexpr Named<Binary> kVideoComparisons[] = {
    {"eq", [](S a, S b) -> S { return a == b; }}, {"ne", [](S a, S b) -> S { return a != b; }},
    {"lt", [](S a, S b) -> S { return a < b; }},  {"le", [](S a, S b) -> S { return a <= b; }},
    {"gt", [](S a, S b) -> S { return a > b; }},  {"ge", [](S a, S b) -> S { return a >= b; }}};

S shiftLeft(S a, S amount) { return static_cast<uint64_t>(a) << amount; }

constexpr Named<Binary> kLeftShifts[] = {
    {"clamp", [](S a, S b) { return shiftLeft(a, std::min<S>(b, 32)); }},
    {"wrap", [](S a, S b) { return shiftLeft(a, b & 31); }}};

constexpr Named<Binary> kRightShifts[] = {
    {"clamp", [](S a, S b) { return a >> std::min<S>(b, 32); }},
    {"wrap", [](S a, S b) { return a >> (b & 31); }}};

/// What the scalar and the SIMD forms have in common.
struct Video {
  Binary function = nullptr;
  bool signedResult = false, signedA = false, signedB = false;

  Video(Decoder& decoder, std::string_view stem) {
    if (stem == "vset")
      function = decoder.takeFrom(kVideoComparisons).value_or(nullptr);
    else if (stem == "vshl" || stem == "vshr")
      function = decoder.takeFrom(stem == "vshl" ? kLeftShifts : kRightShifts).value_or(nullptr);
    else
      function = std::ranges::find(kFunctions, stem, &Named<Binary>::first)->second;
    decoder.require(function != nullptr);
    signedResult = stem != "vset" && decoder.expect("u32 s32") == "s32";
    signedA = decoder.expect("u32 s32") == "s32";
    signedB = decoder.expect("u32 s32") == "s32";
  }
};

/// A byte, a half-word or all of a register.
struct Field {
  Integer type;
  unsigned shift = 0;

  S read(uint64_t word) const { return type.extend(word >> shift); }
  uint64_t insert(uint64_t word, S value) const {
    return (word & ~(type.mask << shift)) | type.wrap(value) << shift;
  }
};

/// The fields that the next operand's selector lists, lowest first, as "b3210" or "h0" does.
std::vector<Field> selectedFields(Decoder& decoder, std::string_view fallback, bool isSigned) {
  const Operand& operand = decoder.peek();
  decoder.require(!operand.negated);
  const std::string_view selector = operand.selector.empty() ? fallback : operand.selector;
  if (selector.empty())
    return {Field{Integer(32, isSigned)}};

  const Integer type(selector[0] == 'b' ? 8 : 16, isSigned);
  std::vector<Field> fields;
  for (size_t i = selector.size() - 1; i > 0; --i)
    fields.push_back({type, (selector[i] - '0') * type.bits});
  const bool valid = isOneOf(selector.substr(0, 1), "b h") && !fields.empty() &&
                     std::ranges::all_of(fields, [](Field field) { return field.shift < 64; });
  decoder.require(valid && (fallback.empty() ? fields.size() == 1 : selector[0] == fallback[0]));
  return valid ? fields : std::vector{Field{type}};
}

}  // namespace

// With .sat, .min, .max or a merge into part of the result, ptxas does not do what the ISA says.
// Those forms stay unknown.
void decodeScalarVideo(Decoder& decoder) {
  const Video video(decoder, decoder.opcode());
  decoder.output(kB32);
  decoder.allowSelectors();
  const Field a = selectedFields(decoder, "", video.signedA).front();
  decoder.input(kB32);
  const Field b = selectedFields(decoder, "", video.signedB).front();
  decoder.input(kB32);

  const auto apply = [=](uint64_t x, uint64_t y) -> uint32_t {
    return video.function(a.read(x), b.read(y));
  };
  if (!decoder.take("add"))
    return decoder.compute(lanewise(apply));
  decoder.input(kB32);
  decoder.compute(lanewise([=](uint64_t x, uint64_t y, uint32_t c) { return apply(x, y) + c; }));
}

void decodeSimdVideo(Decoder& decoder) {
  const std::string_view opcode = decoder.opcode();
  const bool onBytes = opcode.ends_with('4');
  const Video video(decoder, opcode.substr(0, opcode.size() - 1));
  const bool saturates = decoder.take("sat");
  const bool accumulates = decoder.take("add");
  decoder.allowSelectors();
  const auto d = selectedFields(decoder, onBytes ? "b3210" : "h10", video.signedResult);
  decoder.output(kB32);
  // ptxas takes no constant here.
  const auto inputRegister = [&] {
    decoder.require(!decoder.peek().isConstant());
    decoder.input(kB32);
  };
  const auto a = selectedFields(decoder, onBytes ? "b3210" : "h10", video.signedA);
  inputRegister();
  const auto b = selectedFields(decoder, onBytes ? "b7654" : "h32", video.signedB);
  inputRegister();
  inputRegister();
  decoder.require(!(saturates && accumulates));
  decoder.require(a.size() == (onBytes ? 4 : 2) && b.size() == a.size());
  decoder.require(std::ranges::all_of(d, [](Field field) { return field.shift < 32; }));

  decoder.compute(lanewise([=](uint32_t x, uint64_t y, uint64_t result) -> uint32_t {
    const uint64_t both = y << 32 | x;
    for (const Field& field : d) {
      const unsigned i = field.shift / field.type.bits;
      S value = video.function(a[i].read(both), b[i].read(both));
      if (saturates)
        value = field.type.saturate(value);
      result = accumulates ? result + value : field.insert(result, value);
    }
    return result;
  }));
}

}  // namespace gpu_reduce::ptx
