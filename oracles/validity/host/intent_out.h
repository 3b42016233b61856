// An intent(out) dummy has no value on entry, and optimisers drop what the caller stored in it. No
// flag of gfortran fills one, so the checked build gets assignments that do.
#pragma once

#include "languages/fortran/parser.h"
#include "oracles/execution/host/execute.h"
#include "reducer/case.h"

namespace gpu_reduce {

/// For the dummies that hold numbers or truth values, and are sure to have a place and a size.
Case withFilledOutputs(const Case& program, Fill fill, const fortran::Parser& flang);

}  // namespace gpu_reduce
