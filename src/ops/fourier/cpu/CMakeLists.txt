target_sources(diatile PRIVATE fft.cpp gridding.cpp loops.cpp passes.cpp sort.cpp)
