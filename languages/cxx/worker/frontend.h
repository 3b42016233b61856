// Runs Clang's front end on a unit.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "languages/cxx/requests.h"

namespace clang {
class CompilerInvocation;
class DiagnosticConsumer;
class FrontendAction;
}  // namespace clang

namespace gpu_reduce::cxx {

class Frontend {
 public:
  /// A fresh invocation that reads the unit's files from memory, after its preamble. The unit must
  /// outlive it. Throws an Error if Clang's driver rejects the flags.
  std::shared_ptr<clang::CompilerInvocation> invocationFor(const Unit& unit);

  /// Whether the action ran without an error.
  static bool run(std::shared_ptr<clang::CompilerInvocation> invocation,
                  clang::FrontendAction& action, clang::DiagnosticConsumer& diagnostics);

 private:
  /// By flags. The driver searches the disk for toolchains, so it runs once.
  std::map<std::vector<std::string>, std::shared_ptr<const clang::CompilerInvocation>> invocations_;
};

bool answer(const Precompile& request, Frontend& frontend);
Tree answer(const Parse& request, Frontend& frontend);
std::vector<std::string> answer(const Includes& request, Frontend& frontend);
std::string answer(const Format& request, Frontend& frontend);

}  // namespace gpu_reduce::cxx
