file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(diatile-inspect-tests ${sources} ../programs/files.cpp ../programs/program.cpp)
target_include_directories(diatile-inspect-tests PRIVATE ..)
target_link_libraries(diatile-inspect-tests PRIVATE
                      diatile_internal diatile::zstd nlohmann_json::nlohmann_json GTest::gmock_main)
# Test bodies are slow to optimise and gain nothing by it.
target_compile_options(diatile-inspect-tests PRIVATE -O0)
diatile_compile_together(diatile-inspect-tests)
add_dependencies(diatile-inspect-tests diatile-cli)

set(samples ${CMAKE_CURRENT_BINARY_DIR}/samples)
target_compile_definitions(diatile-inspect-tests PRIVATE DIATILE_SAMPLES="${samples}"
                           DIATILE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(DIATILE_HAS_CUDA)
  file(GLOB sample_sources CONFIGURE_DEPENDS samples/*)
  add_custom_command(OUTPUT ${samples}/complete DEPENDS make-samples.sh ${sample_sources}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-samples.sh ${samples} ${CMAKE_CUDA_COMPILER}
            $<$<BOOL:${CMAKE_CUDA_HOST_COMPILER}>:-ccbin=${CMAKE_CUDA_HOST_COMPILER}>
    COMMENT "Compiling sample kernels" COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(diatile-inspect-tests PRIVATE ${samples}/complete)
  target_include_directories(diatile-inspect-tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
  target_compile_definitions(diatile-inspect-tests PRIVATE DIATILE_WITH_CUDA
                             DIATILE_ARCHITECTURES="${architectures}"
                             DIATILE_CUDA_VERSION="${CUDAToolkit_VERSION}"
                             DIATILE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
endif()
gtest_discover_tests(diatile-inspect-tests DISCOVERY_MODE PRE_TEST)
