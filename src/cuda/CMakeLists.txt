if(NOT DIATILE_HAS_CUDA)
  target_sources(diatile PRIVATE stub.cpp)
  return()
endif()

target_sources(diatile PRIVATE check.cpp copy_queue.cpp cublas.cpp cufft.cpp devices.cpp gpu.cpp
               launch.cpp)
target_compile_definitions(diatile PRIVATE DIATILE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
target_link_libraries(diatile PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
