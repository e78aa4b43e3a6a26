target_sources(diatile PRIVATE fused.cpp kernels.cpp panels.cpp plan.cpp run.cpp)
