#include "oracles/toolchain/translations.h"

#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

namespace gpu_reduce {
namespace {

struct Translation {
  const char *theirs,
      *ours;  ///< A pattern for the flag's words with blanks between, and its rewrite.
};

constexpr const char *kSame = "\\0", *kNoMeaning = "";

constexpr Translation kTranslations[] = {
    // Any compiler.
    {"-f(un)?signed-char|-fwrapv|-fno-strict-aliasing|-fshort-(enums|wchar)|-fpack-struct(=.*)?|-"
     "pthread",
     kSame},
    {"-fopen(acc|mp)|-cpp|-ff(ixed|ree)-form|-ff(ixed|ree)-line-length-.*|-fconvert=.*", kSame},
    {"-fdefault-(real|double|integer)-8|-fbackslash|-fimplicit-none|-fno-automatic", kSame},
    {"-ffixed-line-length=(.*)", "-ffixed-line-length-\\1"},
    {"-O[0-4szg]?|-g.*|-w|-W.*|-v|-pipe|-pedantic.*|-S|-Q.*|-save-temps|-m64|-m(arch|tune)=.*",
     kNoMeaning},
    {"-m(no-)?(sse|avx|fma|bmi|f16c).*|-mcmodel=.*|-f(no-)?(PI[CE]|pi[ce]|lto.*|exceptions|rtti)",
     kNoMeaning},
    {"-f(no-)?(omit-frame-pointer|inline.*|unroll.*|.*vectorize|strict-aliasing|plt|stack-.*)",
     kNoMeaning},
    {"-f(visibility|diagnostics|fp-contract|(function|data)-sections|(file|debug)-prefix).*",
     kNoMeaning},
    {"-fpermissive|-fno-math-errno|-foffload.*|-fopenmp-targets=.*|-mllvm .*", kNoMeaning},
    // Clang's CUDA.
    {"-no(cuda|gpu)inc", "-nocudainc"},
    {"-f(cuda|gpu)-(flush-denormals-to-zero|approx-transcendentals)", "-fgpu-\\2"},
    {"-no(cuda|gpu)lib|--cuda-device-only|--no-cuda-version-check|--cuda-feature=.*|-emit-llvm",
     kNoMeaning},
    {"-Xclang (-target-feature|\\+ptx\\d+|-disable-llvm-passes)|-Xcuda-ptxas .*|-f(cuda|gpu)-rdc",
     kNoMeaning},
    {"--(no-)?cuda-(include-ptx=.*|noopt-device-debug)", kNoMeaning},
    // nvfortran and nvc.
    {"-M?r8", "-fdefault-real-8 -fdefault-double-8"},
    {"-M?i8", "-fdefault-integer-8"},
    {"-M(free|fixed)(form)?", "-f\\1-form"},
    {"-Mextend", "-ffixed-line-length-132"},
    {"-Mpreprocess", "-cpp"},
    {"-Msave", "-fno-automatic"},
    {"-Mrecursive", "-frecursive"},
    {"-Mdclchk", "-fimplicit-none"},
    {"-Mnobackslash", "-fbackslash"},
    {"-M?byteswapio", "-fconvert=big-endian"},
    {"-Muchar", "-funsigned-char"},
    {"--?(c\\+\\+\\d\\d|c\\d\\d)", "-std=\\1"},
    {"-acc(=.*)?|-ta=.*", "-fopenacc"},
    {"-mp(=.*)?", "-fopenmp"},
    {"-gpu=.*|-fast(sse)?|-K(no)?ieee|-tp[ =].*|-traceback|-[ri]4|-Mbackslash|-Mallocatable=03",
     kNoMeaning},
    {"-M(no)?(info|neginfo|inform|list|vect|unroll|fma|inline|autoinline|ipa|cache_align|lre|pre|"
     "prefetch|bounds|chkptr|chkstk|large_arrays|stack_arrays|frame|dwarf\\d?)(=.*)?",
     kNoMeaning},
};

constexpr const char* kKnownToNvcc =
    "--?(ptx|cubin|fatbin|G|g|w|v|pg|m64|lineinfo|keep|dlto|lto|ewp|(device-)?debug|verbose|"
    "generate-line-info|disable-warnings|use_fast_math|src-in-ptx|source-in-ptx|res-usage|"
    "resource-usage|no-compress|allow-unsupported-compiler|extra-device-vectorization|"
    "(expt-)?extended-lambda|expt-relaxed-constexpr|display.error.number|forward-unknown-.*|W.*)|"
    "--?(ftz|prec-div|prec-sqrt|fmad|maxrregcount|rdc|relocatable-device-code|default-stream|"
    "cudart|cudadevrt|ccbin|compiler-bindir|t|threads|split-compile|dopt|Ofc|Ofast-compile|"
    "compress-mode|diag-.*|keep-dir|m|machine|static-global-template-stub|"
    "device-entity-has-hidden-visibility|X(compiler|ptxas|nvlink|fatbin|cudafe|archive)|"
    "(compiler|ptxas|nvlink)-options)[ =].*|-Xcicc[ =]-O\\d|-t\\d+";

}  // namespace

std::optional<Words> translated(const CompilerLine::Part& flag) {
  const std::string text = llvm::join(flag.words, " ");
  for (const auto& [theirs, ours] : kTranslations) {
    const RE2 pattern(std::string("^(?:") + theirs + ")$", RE2::Latin1);
    if (std::string rewritten; RE2::Extract(text, pattern, ours, &rewritten))
      return splitCommandLine(rewritten);
  }
  return std::nullopt;
}

bool isKnownToNvcc(const CompilerLine::Part& flag) {
  static const RE2 known(kKnownToNvcc, RE2::Latin1);
  return RE2::FullMatch(llvm::join(flag.words, " "), known);
}

}  // namespace gpu_reduce
