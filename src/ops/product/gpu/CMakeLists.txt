# Plans are plain C++, and are built and tested with or without CUDA.
target_sources(diatile PRIVATE cost.cpp panels.cpp plan.cpp recall.cpp staging.cpp)
if(NOT DIATILE_HAS_CUDA)
  target_sources(diatile PRIVATE stub.cpp)
  return()
endif()

add_library(diatile_hopper OBJECT
  hopper/block_tiles.cu hopper/gram_slabs.cu hopper/short_sums.cu hopper/split_operands.cu
  hopper/split_tiles.cu hopper/warp_tiles.cu)
set_target_properties(diatile_hopper PROPERTIES CUDA_ARCHITECTURES 90a-real)
target_include_directories(diatile_hopper PRIVATE ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src)
target_sources(diatile PRIVATE passes.cu portable.cu run.cpp $<TARGET_OBJECTS:diatile_hopper>)
