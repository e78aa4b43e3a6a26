#include "ops/mp/gpu/stub.hpp"
// The definition comes first.
#include "ops/mp/gpu/passes-inl.hpp"
