// nvcc takes a __shared__ variable with a constructor, such as a cuda::barrier, and never runs
// that. Clang's code generator would not run it either, but no option stops its front end from
// refusing the variable. So the linker sends the calls of that one check here.
#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>

namespace gpu_reduce::cxx {

void checkInitialiser(void* sema, clang::VarDecl* variable) asm("__real_" CHECK_OF_INITIALISERS);
void checkUnlessShared(void* sema, clang::VarDecl* variable) asm("__wrap_" CHECK_OF_INITIALISERS);

void checkUnlessShared(void* sema, clang::VarDecl* variable) {
  if (!variable->hasAttr<clang::CUDASharedAttr>())
    checkInitialiser(sema, variable);
}

}  // namespace gpu_reduce::cxx
