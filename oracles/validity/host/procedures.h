// What the checked builds need to know of Fortran's procedures.
#pragma once

#include "languages/fortran/program.h"

namespace gpu_reduce {

/// The last token before the first action.
const fortran::Token& endOfSpecification(const fortran::Program& program,
                                         const fortran::Node& procedure);

/// Whether it is declared to hold numbers.
bool isNumeric(const fortran::Program& program, const fortran::Symbol& variable);

}  // namespace gpu_reduce
