// A case's launch on the interpreter.
#pragma once

#include "languages/ptx/interpreter/interpreter.h"
#include "oracles/outcome.h"

namespace gpu_reduce {

/// The launch for a kernel of the module. Throws an Error if it does not fit.
Launch fitLaunch(const Case& candidate, const ptx::Module& module, const std::string& fileName);

/// By the comment with which compilers start their PTX.
ptx::Author authorOf(const Blob& ptx);

/// A block that runs alone may wait for ever for one that does not run.
bool needsOtherBlocks(const ptx::Diagnosis& diagnosis);

/// A run of the interpreter as the outcome of a side. Undefined behaviour is a fault.
Outcome outcomeOf(const ptx::Execution& execution);

/// The bytes that an application has passed, with the type of their parameter.
Argument scalarFor(const ptx::Variable& parameter, std::string bytes);

}  // namespace gpu_reduce
