#include "oracles/validity/construct_guard.h"

#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <span>

#include "oracles/toolchain/dialect.h"

namespace gpu_reduce {
namespace {

struct Construct {
  Construct(bool ofFortran, const char* wanted, const char* knownOnes = "")
      : isOfFortran(ofFortran),
        pattern(fmt::format("(?m{}){}", ofFortran ? "i" : "", wanted), RE2::Latin1),
        known(fmt::format("(?i){}", knownOnes), RE2::Latin1) {}

  bool isOfFortran;
  RE2 pattern;  ///< Its first group is the name of the construct.
  RE2 known;    ///< The names that promise nothing, or whose promise is checked.
};

std::span<const Construct> constructs() {
  static const Construct all[] = {
      {false,
       R"re((?:^[ \t]*#[ \t]*pragma[ \t]+|\b_Pragma\s*\(\s*")((?:GCC |clang |STDC )?\w+(?: vectorize\(assume_safety)?))re",
       "acc|omp|once|(GCC "
       ")?(no)?unroll|pack|message|warning|(end)?region|mark|(push|pop)_macro|weak|comment|"
       "nv_.*|hd_warning_disable|diag_.*|clang (diagnostic|loop|system_header)|"
       "GCC (diagnostic|system_header|visibility|poison|warning|error|(push|pop)_options|target)"},
      {false, R"((?:__attribute__\s*\(\(\s*|\[\[\s*(?:gnu|clang)::)(?:__)?([a-z]\w*?)(?:__)?\b)",
       "aligned|packed|(no|always_)inline|no(ipa|clone|throw|return)|(un)?used|weak|visibility|"
       "section|"
       "format|cold|hot|flatten|fallthrough|deprecated|warn_unused_result|(con|de)structor|cleanup|"
       "target|optnone|vector_size|ext_vector_type|may_alias|nonnull|returns_nonnull|const|pure|"
       "malloc|"
       "global|device|host|shared|constant|launch_bounds"},
      {false,
       R"(\b(pthread_create|thrd_create|std::(?:j?thread|async|execution)|__builtin_assume_aligned|tbb::\w+)\b)"},
      {true, R"(^(?:[ \t]*!|[c*])(\$[a-z]+|[a-z]+\$ *\w+|@cuf)\b)",
       R"(\$acc|\w+\$ *((no)?(unroll|inline)|attributes))"},
      {true,
       R"(^[^!'"\n]*\b(codimension|sync +(?:all|images)|pointer *\(|attributes *\(|cudafor))"},
  };
  return all;
}

/// Comments and strings, but for that of a `_Pragma`, become blanks. Lines stay.
std::string codeOfC(std::string_view text) {
  static const RE2 other(
      R"re(_Pragma\s*\(\s*"[^\n"]*"|(//.*|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"))re", RE2::Latin1);
  std::string code(text);
  re2::StringPiece rest(code), found;
  while (RE2::FindAndConsume(&rest, other, &found))
    for (const char& letter : found)
      if (letter != '\n')
        code[&letter - code.data()] = ' ';
  return code;
}

bool anySideMay(const Setup& setup, const char* pattern) {
  return mayHaveFlag(setup.good, pattern) || mayHaveFlag(setup.bad, pattern);
}

void nameConstructs(const Source& source, bool isFortran, bool hasDirectivesRead,
                    Examination& examination) {
  const Setup& setup = *examination.subject.setup;
  const std::string code =
      isFortran ? std::string(source.text.view()) : codeOfC(source.text.view());
  for (const Construct& construct : constructs()) {
    re2::StringPiece rest(code), found;
    while (construct.isOfFortran == isFortran &&
           RE2::FindAndConsume(&rest, construct.pattern, &found)) {
      const std::string name = llvm::StringRef(found.data(), found.size()).rtrim(" (").lower();
      const bool isOpenMp = name.ends_with("omp"), isOpenAcc = name.ends_with("acc");
      // That of a macro is read where it is used.
      const bool isRead =
          hasDirectivesRead || (found.data()[-1] == '"' && !examination.subject.has(Lang::Cuda));
      if (isOpenMp || isOpenAcc
              ? isRead || !anySideMay(setup, isOpenMp ? kOpenMpFlags : kOpenAccFlags)
              : RE2::FullMatch(found, construct.known))
        continue;
      const std::string rule = "construct " + name;
      if (!examination.has(rule))
        examination.doubt(Note::Kind::Unchecked,
                          fmt::format("{}:{}: nothing checks {}", source.path,
                                      1 + std::count(code.data(), found.data(), '\n'),
                                      isOpenMp    ? "OpenMP's directives in this file"
                                      : isOpenAcc ? "OpenACC's directives in this file"
                                                  : "`" + name + "`"),
                          rule);
    }
  }
}

void nameQuestions(const Source& source, Examination& examination) {
  static const RE2 question(
      R"((?i)\b(acc_on_device|acc_get_device_type|acc_get_property|omp_is_initial_device|(?:acc|omp)_get_num_devices)\b)",
      RE2::Latin1);
  if (std::string name;
      RE2::PartialMatch({source.text.data(), source.text.size()}, question, &name))
    examination.note(
        {Note::Kind::Risk,
         fmt::format("{}: with {}, the program may mean to do something else on a device",
                     source.path, name),
         "asks-for-device"});
}

void nameFlags(Examination& examination) {
  const Setup& setup = *examination.subject.setup;
  if (!setup.unknownFlagsOfOther.empty())
    examination.doubt(
        Note::Kind::Unchecked,
        fmt::format("the meaning of {} is not known", fmt::join(setup.unknownFlagsOfOther, ", ")));
  if (const Words flags = flagsThatChangeResults(setup); !flags.empty())
    examination.note({Note::Kind::Risk,
                      fmt::format("with {}, the sides may differ by right", fmt::join(flags, ", ")),
                      "flags"});
}

}  // namespace

bool ConstructGuard::admits(Examination& candidate, const std::stop_token& /*stop*/) {
  const Case& subject = candidate.subject;
  nameFlags(candidate);
  // The checked build of a kernel knows what is in its reach.
  if (subject.launch || candidate.finding)
    return true;
  const bool isCuda = subject.has(Lang::Cuda), hasFortran = subject.has(Lang::Fortran);
  const auto scan = [&](const Source& file, bool hasDirectivesRead) {
    const bool isFortran = file.is(Lang::Fortran) || (hasFortran && !file.isCFamily());
    nameConstructs(file, isFortran, hasDirectivesRead, candidate);
    nameQuestions(file, candidate);
  };
  for (const Source& source : subject.sources)
    scan(source, !isCuda);
  for (const auto& [path, file] : subject.setup->included)
    if (file.isText())
      scan({path, file.content}, false);
  if (subject.setup->bad.run == Device::Gpu && !isCuda &&
      !anySideMay(*subject.setup, kOpenAccFlags) && !anySideMay(*subject.setup, kOpenMpFlags))
    candidate.doubt(
        Note::Kind::Unchecked,
        "the checks ran on the host, and say nothing of races or of data that is not moved");
  return true;
}

}  // namespace gpu_reduce
