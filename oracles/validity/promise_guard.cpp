#include "oracles/validity/promise_guard.h"

#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include "oracles/toolchain/variation.h"

namespace gpu_reduce {
namespace {

struct Promise {
  const char *rule, *doubt;
  /// What takes it back: a flag of GCC and Clang, or else a rewrite of the sources.
  const char *flag = nullptr, *pattern = nullptr, *rewrite = "";
  bool isOfIr = false;
};

constexpr Promise kPromises[] = {
    {.rule = "strict-aliasing",
     .doubt = "-fno-strict-aliasing fixes it, which points at the source: look for an object that "
              "is accessed as another type, and copy that with memcpy",
     .flag = "-fno-strict-aliasing"},
    {.rule = "wrapping",
     .doubt =
         "-fwrapv fixes it, which points at the source: look for a signed integer that overflows",
     .flag = "-fwrapv"},
    {.rule = "restrict",
     .doubt =
         "leaving out `restrict` fixes it, which points at the source: look for such a pointer "
         "whose data is also reached in another way",
     .pattern = R"(([*&]\s*(?:const\s+)?|\[\s*)(?:__restrict(?:__)?|restrict)\b)",
     .rewrite = "\\1"},
    {.rule = "attribute",
     .doubt =
         "leaving out the attributes `const`, `pure` and `malloc` fixes it, which points at the "
         "source: look for a function that does not keep to its own",
     .pattern =
         R"((__attribute__\s*\(\((?:[^()]*,)?\s*|gnu::)(?:__)?(?:const|pure|malloc)(?:__)?\b)",
     .rewrite = "\\1unused"},
    {.rule = "pointer-attribute",
     .doubt =
         "leaving out `inbounds`, `captures`, `dereferenceable` and their kin fixes it. Nothing "
         "checks those, so the IR may break one",
     .pattern =
         R"((getelementptr)(?: inbounds| nusw| nuw)+|, !(?:alias\.scope|noalias|tbaa\.struct)[.\w]* !\d+)"
         R"(| (?:(?:captures|dereferenceable\w*)\([^)]*\)|initializes\(\(.*?\)\)|)"
         R"((?:nocapture|returned|writeonly|writable|dead_on_\w+)\b))",
     .rewrite = "\\1",
     .isOfIr = true},
    {.rule = "function-attribute",
     .doubt =
         "leaving out `nosync`, `nofree`, `norecurse` and `speculatable` fixes it. Nothing checks "
         "those, so the IR may break one",
     .pattern = R"( (?:nosync|nofree|norecurse|speculatable)\b)",
     .rewrite = " nounwind",
     .isOfIr = true},
};

/// Says whether that has changed anything.
bool takeBack(const Promise& promise, Case& subject) {
  if (promise.isOfIr ? !subject.has(Lang::Ir) : subject.launch.has_value())
    return false;
  if (promise.flag) {
    bool isTaken = false;
    const auto flagsFor = [&](const Family& family) -> Words {
      using enum Family::Kind;
      if (!llvm::is_contained({Gcc, Clang, Nvcc}, family.kind))
        return {};
      isTaken = true;
      return {fmt::format("{}{}", family.kind == Nvcc ? "-Xcompiler=" : "", promise.flag)};
    };
    Setup setup = *subject.setup;
    for (Side* side : {&setup.good, &setup.bad})
      if (side->run != Device::Interpreter)
        *side = withFlagsFor(*side, flagsFor);
    subject = subject.with(std::move(setup));
    return isTaken;
  }
  const RE2 pattern(promise.pattern, RE2::Latin1);
  bool hasChanged = false;
  for (Source& source : subject.sources) {
    std::string text(source.text.view());
    if (!source.is(Lang::Fortran) && RE2::GlobalReplace(&text, pattern, promise.rewrite) > 0) {
      source.text = Blob(std::move(text));
      hasChanged = true;
    }
  }
  return hasChanged;
}

}  // namespace

void PromiseGuard::calibrateOnMismatch(Examination& original, const Sides& sides,
                                       const std::stop_token& stop) {
  // One build rules them all out, as a rule.
  Case withNone = original.subject;
  std::vector<const Promise*> made;
  for (const Promise& promise : kPromises)
    if (takeBack(promise, withNone))
      made.push_back(&promise);
  if (original.finding || made.empty() || !sides.agreeOn(original, withNone, stop))
    return;
  Case withFewer = original.subject;
  for (const Promise* promise : made) {
    takeBack(*promise, withFewer);
    if (promise == made.back() || sides.agreeOn(original, withFewer, stop))
      return original.doubt(Note::Kind::Doubt,
                            fmt::format("doubt ({}): {}", promise->rule, promise->doubt),
                            promise->rule);
  }
}

}  // namespace gpu_reduce
