// The one table of all passes, and the choice of a language for a case.
#pragma once

#include <memory>

#include "reducer/case.h"
#include "reducer/language.h"

namespace gpu_reduce {

/// By the kind of the first source, unless any is Fortran.
std::unique_ptr<Language> languageOf(const Case& original);

/// Whether two sources are of one language that looks across files.
bool readTogether(const Source& a, const Source& b);

/// A least source for each language with passes of its own.
std::vector<Source> sampleOfEachLanguage();

}  // namespace gpu_reduce
