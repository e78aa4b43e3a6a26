// Every pass that a GPU must be able to run.
#pragma once

#include <variant>

#include "ops/ldl/solve_passes.hpp"

namespace diatile::detail::ldl {

template <class T>
using Pass = std::variant<MeasureRows<T>, MeasureAsymmetry<T>, MakeProbes<T>, Judge<T>, Gather<T>,
                          Divide<T>, Scatter<T>, FindResiduals<T>, KeepBest<T>, MakeTrials<T>,
                          ReadTrials<T>, ExportLower<T>, ExportVectors<T>>;

template <class T>
void run_pass_on_gpu(Context& context, const Pass<T>& pass, Index n);

}  // namespace diatile::detail::ldl
