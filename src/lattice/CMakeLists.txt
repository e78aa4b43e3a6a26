file(GLOB sources CONFIGURE_DEPENDS *.cpp lll/*.cpp lll/cpu/*.cpp)
target_sources(diatile PRIVATE ${sources})
if(DIATILE_HAS_CUDA)
  target_sources(diatile PRIVATE gpu/passes.cu gpu/small_bases.cu)
else()
  target_sources(diatile PRIVATE gpu/stub.cpp)
endif()
set_property(SOURCE lll/cpu/kernels.cpp TARGET_DIRECTORY diatile
             APPEND PROPERTY COMPILE_OPTIONS -fno-math-errno)
