#include "antenna/gpu/generated-inl.hpp"
