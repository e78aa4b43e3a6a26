target_sources(diatile PRIVATE factor.cpp kernels.cpp solve.cpp)
