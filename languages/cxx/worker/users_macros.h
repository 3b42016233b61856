// Shows the user's code the macros that the user's compiler would, and keeps them from the headers
// that make Clang a CUDA compiler.
#pragma once

namespace clang {
class CompilerInstance;
class PreprocessorOptions;
}  // namespace clang

namespace gpu_reduce::cxx {

/// Clang includes more of the toolkit than nvcc does, and a macro such as N breaks that. So those
/// of the command line come after it, unless they are there to configure it.
void deferUsersMacros(clang::PreprocessorOptions& options);

/// If the command line defines __NVCC__, the user's files see nvcc's macros and not Clang's. System
/// headers see the truth, or they would use built-ins that only nvcc has.
void poseAsNvcc(clang::CompilerInstance& compiler);

}  // namespace gpu_reduce::cxx
