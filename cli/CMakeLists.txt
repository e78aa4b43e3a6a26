find_package(Threads REQUIRED)

# All but the entry point, so that tests can reach the choice of device.
add_library(diatile_commands STATIC
  adb.cpp devices.cpp gram.cpp kernels.cpp kernels_text.cpp ratios.cpp transpose.cpp
  console.cpp executor.cpp job.cpp operand.cpp options.cpp placement.cpp product_job.cpp
  weights.cpp)
target_include_directories(diatile_commands PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(diatile_commands PUBLIC diatile_io Threads::Threads
                      PRIVATE nlohmann_json::nlohmann_json)

add_executable(diatile-cli main.cpp parser.cpp signals.cpp)
set_target_properties(diatile-cli PROPERTIES OUTPUT_NAME diatile)
target_link_libraries(diatile-cli PRIVATE diatile_commands CLI11::CLI11)

# These run once and are slow to optimise.
set_source_files_properties(parser.cpp console.cpp devices.cpp job.cpp kernels.cpp
                            kernels_text.cpp product_job.cpp
                            ratios.cpp transpose.cpp PROPERTIES COMPILE_OPTIONS -Og)
