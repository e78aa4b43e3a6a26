find_package(Threads REQUIRED)

# All but the entry point, so that tests can reach the choice of device.
add_library(diatile_commands STATIC
  adb.cpp devices.cpp fourier_sum.cpp gram.cpp kernels.cpp kernels_text.cpp layout.cpp
  ratios.cpp transpose.cpp
  ldl.cpp ldl_findings.cpp
  lstsq.cpp fit.cpp lstsq_findings.cpp observations.cpp column_choice.cpp
  bases.cpp gso.cpp good_digits.cpp profile_plot.cpp lll.cpp lll_arguments.cpp lll_outputs.cpp
  console.cpp executor.cpp fourier_work.cpp job.cpp operand.cpp options.cpp placement.cpp points.cpp
  synthesize.cpp synthesis_report.cpp
  product_job.cpp signals.cpp slabs.cpp weights.cpp
  launcher.cpp ranks.cpp
  antenna_options.cpp antenna_report.cpp picture_options.cpp
  pattern.cpp pattern_directions.cpp pattern_list.cpp
  pattern_single.cpp pattern_sweep.cpp pattern_table.cpp pattern_trials.cpp series.cpp)
target_include_directories(diatile_commands PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(diatile_commands PUBLIC diatile_internal Threads::Threads
                      PRIVATE nlohmann_json::nlohmann_json)

add_executable(diatile-cli main.cpp parser.cpp start_up.cpp)
set_target_properties(diatile-cli PROPERTIES OUTPUT_NAME diatile)
target_link_libraries(diatile-cli PRIVATE diatile_commands CLI11::CLI11)

# The program finds the plugin beside itself, or once installed in this folder.
include(GNUInstallDirs)
file(RELATIVE_PATH plugin_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/diatile)
target_compile_definitions(diatile_commands PRIVATE DIATILE_PLUGIN_FOLDER="${plugin_folder}")
target_link_libraries(diatile_commands PRIVATE ${CMAKE_DL_LIBS})
if(DIATILE_HAS_MPI)
  add_library(diatile-mpi MODULE mpi_plugin.cpp)
  target_include_directories(diatile-mpi PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(diatile-mpi PRIVATE MPI::MPI_CXX)
  # A bundle's host may lack the library of MPI's old C++ bindings, which is listed but not used.
  target_link_options(diatile-mpi PRIVATE LINKER:--as-needed)
  set_target_properties(diatile-mpi PROPERTIES PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_dependencies(diatile-cli diatile-mpi)
endif()

# The command line has no hot loops, and its headers are slow to optimise.
target_compile_options(diatile_commands PRIVATE -Og)
target_compile_options(diatile-cli PRIVATE -Og)
diatile_compile_together(diatile-cli)
# The subcommands stay apart, since they use the same names.
diatile_compile_in_units(diatile_commands
  "console|executor|.*job|.*_text|.*_work|operand|options|placement|points|slabs|weights"
  "antenna_.*|pattern.*|series" "launcher|ranks" "fit|good_digits|profile_plot|lstsq_findings"
  "bases|lll.*|signals|synthe.*")
