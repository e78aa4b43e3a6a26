file(GLOB harness_sources CONFIGURE_DEPENDS harness/*.cpp)
add_library(diatile_harness OBJECT ${harness_sources})
target_include_directories(diatile_harness PUBLIC .)
target_link_libraries(diatile_harness PUBLIC diatile_support GTest::gmock_main)
diatile_compile_together(diatile_harness)

file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(diatile-tests ${test_sources})
target_link_libraries(diatile-tests PRIVATE diatile_harness hwy::hwy)
target_compile_definitions(diatile-tests PRIVATE DIATILE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Test bodies are slow to optimise and gain nothing by it; the harness has the hot loops.
target_compile_options(diatile-tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
diatile_compile_together(diatile-tests)
if(DIATILE_HAS_CUDA)
  file(GLOB cuda_test_sources CONFIGURE_DEPENDS *_test.cu)
  set_property(SOURCE ${cuda_test_sources} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(diatile-tests PRIVATE ${cuda_test_sources})

  # These take a minute for each architecture, so GPUs other than Hopper compile the PTX.
  add_library(diatile_numbers_bodies OBJECT numbers_bodies.cu)
  set_property(TARGET diatile_numbers_bodies PROPERTY CUDA_ARCHITECTURES OFF)
  target_compile_options(diatile_numbers_bodies PRIVATE -Xcompiler=-O0
                         "--generate-code=arch=compute_75,code=[compute_75,sm_90]")
  target_link_libraries(diatile_numbers_bodies PRIVATE diatile_support)
  target_link_libraries(diatile-tests PRIVATE diatile_numbers_bodies)
endif()
gtest_discover_tests(diatile-tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
