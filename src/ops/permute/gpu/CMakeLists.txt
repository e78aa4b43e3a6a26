# Plans are plain C++, and are built and tested with or without CUDA.
target_sources(diatile PRIVATE box.cpp box_layout.cpp box_shape.cpp plan.cpp)
if(DIATILE_HAS_CUDA)
  target_sources(diatile PRIVATE run.cpp runs.cu segments.cu tiles.cu)
else()
  target_sources(diatile PRIVATE stub.cpp)
endif()
