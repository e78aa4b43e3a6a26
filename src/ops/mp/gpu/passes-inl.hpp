// Every pass of this folder. Include it after a definition of run_on_gpu.
#pragma once

#include "ops/mp/factor/passes.hpp"
#include "ops/mp/passes.hpp"
#include "ops/mp/product/direct.hpp"
#include "ops/mp/product/passes.hpp"

namespace diatile::detail::big {

template void run_on_gpu(Context&, const Convert&);
template void run_on_gpu(Context&, const Combine&);
template void run_on_gpu(Context&, const Measure&);
template void run_on_gpu(Context&, const FindExtremes&);
template void run_on_gpu(Context&, const Direct<0>&);
template void run_on_gpu(Context&, const Direct<2>&);
template void run_on_gpu(Context&, const Direct<4>&);
template void run_on_gpu(Context&, const Direct<8>&);
template void run_on_gpu(Context&, const Magnitudes&);
template void run_on_gpu(Context&, const CountMisses&);
template void run_on_gpu(Context&, const Digits&);
template void run_on_gpu(Context&, const Modulo&);
template void run_on_gpu(Context&, const Rebuild&);
template void run_on_gpu(Context&, const DivideByPivots&);
template void run_on_gpu(Context&, const MoveRows&);
template void run_on_gpu(Context&, const SwapRows&);

}  // namespace diatile::detail::big
