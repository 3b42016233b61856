#include "capture/image.h"

#include <elf.h>
#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>
#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "oracles/execution/symbols.h"
#include "oracles/toolchain/fatbin.h"
#include "support/unpack.h"

namespace gpu_reduce::capture {
namespace {

std::string_view upToNul(std::string_view text) { return text.substr(0, text.find('\0')); }

/// With -lineinfo, ptxas keeps its input: a string for each line, without the debug directives.
std::string ptxInLineInformation(std::string_view cubin) {
  std::string text(sectionOf(cubin, ".nv_debug_ptx_txt"));
  std::ranges::replace(text, '\0', '\n');
  RE2::GlobalReplace(&text, R"(\.section\s+\S+\s*\{\s*\})", "");
  RE2::GlobalReplace(&text, R"(\n\n+)", "\n");
  return text;
}

/// PTX first, and the newest first.
std::vector<FatbinMember> membersFor(unsigned architecture, std::string_view fatbin) {
  std::vector<FatbinMember> members = membersOf(fatbin);
  std::erase_if(members, [&](const FatbinMember& member) {
    return member.entry.architecture > architecture ||
           (!member.isPtx() && member.entry.architecture / 10 != architecture / 10);
  });
  std::ranges::sort(members, std::greater(), [](const FatbinMember& member) {
    return std::pair(member.isPtx(), member.entry.architecture);
  });
  return members;
}

}  // namespace

std::optional<std::string> findPtx(std::string_view image, std::string_view kernel,
                                   unsigned architecture) {
  if (unpack<FatbinHeader>(image).magic == kFatbinMagic) {
    for (const FatbinMember& member : membersFor(architecture, image))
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
  std::vector<FatbinMember> members = membersFor(architecture, image);
  std::ranges::stable_partition(members,
                                [](const FatbinMember& member) { return !member.isPtx(); });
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
  for (llvm::StringRef rest = sectionOf(file, kFatbinSection); !rest.empty();) {
    const auto header = unpack<FatbinHeader>(rest);
    const bool isOne = header.magic == kFatbinMagic && header.headerSize > 0;
    if (isOne)
      fatbins.push_back(rest.substr(0, header.headerSize + header.size));
    rest = rest.substr(isOne ? llvm::alignTo(fatbins.back().size(), 8) : 8);
  }
  return fatbins;
}

}  // namespace gpu_reduce::capture
