#include "ops/mp/gpu/run.cuh"
// The definition comes first.
#include "ops/mp/gpu/passes-inl.hpp"
