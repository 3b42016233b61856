// What a side's flags mean, so that the reference and the built-in parsers read the same program.
#pragma once

#include <stop_token>

#include "reducer/case.h"

namespace gpu_reduce {

/// Sets the flags and the kind of each source, and the setup's libraries and unknown flags, from
/// the sides' drivers. A GCC or a Clang keeps its own flags. Those of nvcc are read from its dry
/// run, and any other compiler's are translated.
Case withFlags(Case subject, const std::stop_token& stop);

/// The flags with which that side's compiler reads a source.
Flags flagsOfSide(const Case& subject, const Side& side, const Source& source,
                  const std::stop_token& stop);

/// The macros that the sources mention, and that the sides' lines do not define alike.
Words macrosThatDiffer(const Case& subject);

/// Those that allow other results than the language does, and those that give a source another
/// meaning on one side than on the other.
Words flagsThatChangeResults(const Setup& setup);

/// Whether a word of its compiler's line starts with the pattern. A compiler that is not known may
/// have any.
bool mayHaveFlag(const Side& side, const char* pattern);
constexpr const char* kOpenAccFlags = "-(fopenacc|acc|ta=)";
constexpr const char* kOpenMpFlags = "-([fq]i?openmp|mp|homp)";

/// With such flags of NVIDIA's compilers, the host and the device see one memory.
bool hasUnifiedMemory(const Side& side);

}  // namespace gpu_reduce
