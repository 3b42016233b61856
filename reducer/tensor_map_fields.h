// The keys by which a case file states a tensor map.
#pragma once

#include <string>

#include "reducer/case_table.h"
#include "support/tensor_map.h"

namespace gpu_reduce {

/// All but `to` and `plus`, which give a pointer.
TensorMap readTensorMap(const Field& table);

/// The same but for `at`, each with a comma in front.
std::string describeTensorMap(const TensorMap& map);

}  // namespace gpu_reduce
