target_sources(diatile PRIVATE backend.cpp blas.cpp simd.cpp threads.cpp)
