file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(diatile-program-tests ${sources})
target_link_libraries(diatile-program-tests PRIVATE
                      diatile_commands nlohmann_json::nlohmann_json GTest::gtest_main)
# Test bodies are slow to optimise and gain nothing by it.
target_compile_options(diatile-program-tests PRIVATE -O0)
diatile_compile_together(diatile-program-tests)
add_dependencies(diatile-program-tests diatile-cli)
gtest_discover_tests(diatile-program-tests DISCOVERY_MODE PRE_TEST
                     WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
