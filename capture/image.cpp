#include "capture/image.h"

#include <elf.h>
#include <fmt/core.h>
#include <llvm/Support/MathExtras.h>
#include <lz4.h>
#include <re2/re2.h>
#include <zstd.h>

#include <algorithm>
#include <vector>

#include "capture/fatbin.h"
#include "capture/protocol.h"
#include "oracles/execution/symbols.h"

namespace gpu_reduce::capture {
namespace {

/// Empty where the bytes end too soon.
std::string_view part(std::string_view bytes, uint64_t offset, uint64_t size = -1) {
  return offset <= bytes.size() ? bytes.substr(offset, size) : "";
}

std::string_view upToNul(std::string_view text) { return text.substr(0, text.find('\0')); }

/// With -lineinfo, ptxas keeps its input: a string for each line, without the debug directives.
std::string ptxInLineInformation(std::string_view cubin) {
  std::string text(sectionOf(cubin, ".nv_debug_ptx_txt"));
  std::ranges::replace(text, '\0', '\n');
  RE2::GlobalReplace(&text, R"(\.section\s+\S+\s*\{\s*\})", "");
  RE2::GlobalReplace(&text, R"(\n\n+)", "\n");
  return text;
}

struct Member {
  FatbinEntry entry;
  std::string_view payload;

  /// Empty if it is damaged.
  std::string content() const {
    if ((entry.flags & (FatbinEntry::kLz4 | FatbinEntry::kZstd)) == 0)
      return std::string(payload);
    const std::string_view packed = payload.substr(0, entry.compressedSize);
    std::string bytes(entry.uncompressedSize, '\0');
    const size_t size =
        (entry.flags & FatbinEntry::kZstd) != 0
            ? ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size())
            : LZ4_decompress_safe(packed.data(), bytes.data(), packed.size(), bytes.size());
    return size == bytes.size() ? bytes : "";
  }
};

/// Those that could run on the architecture: PTX first, and the newest first.
std::vector<Member> membersOf(std::string_view fatbin, unsigned architecture) {
  std::vector<Member> members;
  std::string_view rest = part(fatbin, unpack<FatbinHeader>(fatbin).headerSize);
  for (FatbinEntry entry{}; (entry = unpack<FatbinEntry>(rest)).headerSize > 0;) {
    rest = part(rest, entry.headerSize);
    if (entry.architecture <= architecture && entry.kind <= FatbinEntry::kCubin &&
        (entry.kind == FatbinEntry::kPtx || entry.architecture / 10 == architecture / 10))
      members.push_back({entry, rest.substr(0, entry.paddedSize)});
    rest = part(rest, entry.paddedSize);
  }
  std::ranges::sort(members, std::greater(), [](const Member& member) {
    return std::pair(member.entry.kind == FatbinEntry::kPtx, member.entry.architecture);
  });
  return members;
}

}  // namespace

std::optional<std::string> findPtx(std::string_view image, std::string_view kernel,
                                   unsigned architecture) {
  if (unpack<FatbinHeader>(image).magic == kFatbinMagic) {
    for (const Member& member : membersOf(image, architecture))
      if (std::optional<std::string> text = findPtx(member.content(), kernel, architecture))
        return text;
    return std::nullopt;
  }
  std::string text =
      image.starts_with(ELFMAG) ? ptxInLineInformation(image) : std::string(upToNul(image));
  const RE2 entry(kernel.empty()
                      ? R"(\.version)"
                      : R"(\.entry\s+)" + RE2::QuoteMeta(std::string(kernel)) + R"([\s({])");
  return RE2::PartialMatch(text, entry) ? std::optional(std::move(text)) : std::nullopt;
}

Blob codeIn(std::string_view image, unsigned architecture) {
  if (unpack<FatbinHeader>(image).magic != kFatbinMagic)
    return Blob(std::string(image.starts_with(ELFMAG) ? image : upToNul(image)));
  std::vector<Member> members = membersOf(image, architecture);
  std::ranges::stable_partition(
      members, [](const Member& member) { return member.entry.kind == FatbinEntry::kCubin; });
  return members.empty() ? Blob() : codeIn(members[0].content(), architecture);
}

std::vector<std::string> kernelsIn(std::string_view code) {
  static const RE2 entry(R"(\.entry\s+([\w$]+))");
  std::vector<std::string> kernels = Symbols(code).kernels;
  re2::StringPiece rest(code.data(), code.starts_with(ELFMAG) ? 0 : code.size());
  for (std::string name; RE2::FindAndConsume(&rest, entry, &name);)
    kernels.push_back(name);
  return kernels;
}

std::vector<std::string_view> fatbinsIn(std::string_view file) {
  std::vector<std::string_view> fatbins;
  for (std::string_view rest = sectionOf(file, kFatbinSection); !rest.empty();) {
    const auto header = unpack<FatbinHeader>(rest);
    const bool isOne = header.magic == kFatbinMagic && header.headerSize > 0;
    if (isOne)
      fatbins.push_back(rest.substr(0, header.headerSize + header.size));
    rest = part(rest, isOne ? llvm::alignTo(fatbins.back().size(), 8) : 8);
  }
  return fatbins;
}

}  // namespace gpu_reduce::capture
