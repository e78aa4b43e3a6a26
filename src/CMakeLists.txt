add_library(diatile STATIC
  core/array.cpp core/backend.cpp core/context.cpp core/device.cpp core/dtype.cpp
  core/host_memory.cpp core/layout.cpp core/version.cpp core/view.cpp
  ops/copy/api.cpp ops/copy/cpu.cpp
  ops/product/api.cpp)
add_library(diatile::diatile ALIAS diatile)
target_include_directories(diatile PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_compile_features(diatile INTERFACE cxx_std_20)
target_link_libraries(diatile PRIVATE fmt::fmt OpenMP::OpenMP_CXX hwy::hwy BLAS::BLAS)
set_property(SOURCE core/version.cpp PROPERTY COMPILE_DEFINITIONS
             DIATILE_VERSION="${PROJECT_VERSION}")
if(DIATILE_HAS_CUDA)
  target_sources(diatile PRIVATE ops/copy/gpu.cu)
else()
  target_sources(diatile PRIVATE ops/copy/stub.cpp)
endif()

# For the project's own programs and tests, which may use the headers under src/.
add_library(diatile_internal INTERFACE)
target_include_directories(diatile_internal INTERFACE .)
target_link_libraries(diatile_internal INTERFACE diatile fmt::fmt)

add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(ops/product/cpu)
add_subdirectory(ops/product/gpu)
