// Keeps the first error that Clang reports, as one line.
#pragma once

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/core.h>
#include <llvm/ADT/SmallString.h>

#include "support/files.h"

namespace gpu_reduce::cxx {

class FirstError : public clang::DiagnosticConsumer {
 public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    if (level >= clang::DiagnosticsEngine::Error && message.empty())
      message = describe(diagnostic);
  }

  std::string message;

 protected:
  static std::string describe(const clang::Diagnostic& diagnostic) {
    llvm::SmallString<128> text;
    if (diagnostic.hasSourceManager() && diagnostic.getLocation().isValid()) {
      const auto place = diagnostic.getSourceManager().getPresumedLoc(diagnostic.getLocation());
      text += fmt::format("{}:{}: ", fs::path(place.getFilename()).filename().string(),
                          place.getLine());
    }
    diagnostic.FormatDiagnostic(text);
    const llvm::StringRef warning =
        diagnostic.getDiags()->getDiagnosticIDs()->getWarningOptionForDiag(diagnostic.getID());
    if (!warning.empty())
      text += fmt::format(" [-Werror={}]", warning.str());
    return text.str().str();
  }
};

}  // namespace gpu_reduce::cxx
