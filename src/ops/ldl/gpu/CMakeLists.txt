target_sources(diatile PRIVATE plan.cpp)
if(DIATILE_HAS_CUDA)
  target_sources(diatile PRIVATE load.cu panel.cu passes.cu run.cpp small.cu solve.cu triangle.cu
                 unpivoted.cu)
else()
  target_sources(diatile PRIVATE stub.cpp)
endif()
