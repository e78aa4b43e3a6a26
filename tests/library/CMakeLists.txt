file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp)
if(DIATILE_HAS_CUDA)
  file(GLOB cuda_test_sources CONFIGURE_DEPENDS *_test.cu)
endif()
file(GLOB harness_sources CONFIGURE_DEPENDS harness/*.cpp)

add_executable(diatile-tests ${harness_sources} ${test_sources} ${cuda_test_sources})
target_include_directories(diatile-tests PRIVATE .)
target_link_libraries(diatile-tests PRIVATE diatile_support hwy::hwy GTest::gmock_main)
set_property(SOURCE layering_test.cpp PROPERTY COMPILE_DEFINITIONS
             DIATILE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Test bodies are slow to optimise and gain nothing by it; the harness has the hot loops.
set_property(SOURCE ${test_sources} APPEND PROPERTY COMPILE_OPTIONS -O0)
gtest_discover_tests(diatile-tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
