# The oracles that the tests and the benchmark share. cuBLAS is opened at run time, not linked.
add_library(diatile_support STATIC elements.cpp movement.cpp reference.cpp unfused.cpp
            unfused_cpu.cpp)
set_property(SOURCE movement.cpp PROPERTY COMPILE_OPTIONS -ffp-contract=off)
target_include_directories(diatile_support PUBLIC ..)
target_link_libraries(diatile_support PUBLIC diatile_internal OpenMP::OpenMP_CXX diatile::openblas)
if(DIATILE_HAS_CUDA)
  target_sources(diatile_support PRIVATE cublas.cpp scale.cu unfused_gpu.cpp)
  target_compile_definitions(diatile_support PUBLIC DIATILE_WITH_CUDA
                             PRIVATE DIATILE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(diatile_support PUBLIC CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()
