#pragma once
#include <cstdlib>
#include <cstdio>
#define TUNE(name, value) ([] { static const double v = std::getenv(#name) ? std::atof(std::getenv(#name)) : (value); return v; }())
#define TRACE(...) do { if (TUNE(trace, 0)) std::fprintf(stderr, __VA_ARGS__); } while (0)
