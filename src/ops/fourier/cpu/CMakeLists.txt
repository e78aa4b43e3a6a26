target_sources(diatile PRIVATE fft.cpp fftw_plan.cpp gridding.cpp loops.cpp passes.cpp sort.cpp)
