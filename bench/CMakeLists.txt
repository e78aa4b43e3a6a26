find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(diatile_measure STATIC cases.cpp measure.cpp movement_cases.cpp movement_measure.cpp
            movement_operands.cpp operands.cpp race.cpp rig.cpp rig_cpu.cpp)
diatile_compile_together(diatile_measure)
target_link_libraries(diatile_measure PUBLIC diatile_support)
if(DIATILE_HAS_CUDA)
  target_sources(diatile_measure PRIVATE kernels.cu rig_gpu.cpp)
  set_property(SOURCE kernels.cu PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endif()

add_executable(diatile-bench main.cpp report.cpp table.cpp)
target_link_libraries(diatile-bench PRIVATE diatile_measure CLI11::CLI11
                      nlohmann_json::nlohmann_json)
# These are not timed, and their headers are slow to optimise.
target_compile_options(diatile-bench PRIVATE -O0)
diatile_compile_together(diatile-bench)

add_executable(diatile-bench-ldl ldl.cpp ldl_lapack.cpp ldl_measure.cpp table.cpp)
target_link_libraries(diatile-bench-ldl PRIVATE diatile_measure CLI11::CLI11)
set_property(SOURCE ldl.cpp PROPERTY COMPILE_OPTIONS -O0)
if(DIATILE_HAS_CUDA)
  target_sources(diatile-bench-ldl PRIVATE ldl_cusolver.cpp)
  target_compile_definitions(diatile-bench-ldl
                             PRIVATE DIATILE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
endif()

add_executable(diatile-bench-mp mp.cpp mp_measure.cpp table.cpp)
target_link_libraries(diatile-bench-mp PRIVATE diatile_measure CLI11::CLI11)
set_property(SOURCE mp.cpp PROPERTY COMPILE_OPTIONS -O0)
if(DIATILE_HAS_CUDA)
  target_sources(diatile-bench-mp PRIVATE mp_chains.cu mp_ints.cpp)
endif()

add_executable(diatile-bench-lll lll.cpp lll_cases.cpp lll_measure.cpp lll_programs.cpp table.cpp)
target_link_libraries(diatile-bench-lll PRIVATE diatile_measure CLI11::CLI11)
target_compile_definitions(diatile-bench-lll
                           PRIVATE DIATILE_BENCH_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
set_property(SOURCE lll.cpp PROPERTY COMPILE_OPTIONS -O0)
include(mp_peers.cmake)

add_executable(diatile-demo demo.cpp)
target_link_libraries(diatile-demo PRIVATE diatile_measure)

if(DIATILE_HAS_CUDA)
  add_executable(diatile-tile-lessons tile_lessons.cu)
  target_link_libraries(diatile-tile-lessons PRIVATE diatile_internal CUDA::cudart_static)

  add_executable(diatile-bench-generate generate_sum.cu)
  target_link_libraries(diatile-bench-generate PRIVATE diatile_support CUDA::cudart_static)
  target_compile_options(diatile-bench-generate PRIVATE --use_fast_math)
endif()

# Results are checked, so tiny cases test the benchmark and its peers.
add_test(NAME bench.TinyCases COMMAND diatile-bench --device cpu --repeats 1 --no-ceilings
         gram:c64:300x20 gram:f64:300x20:order=c:wide-weights adb:f32:30x20x10:batch=9:positive
         adb:c128:20x30x10:order=crc:lower transpose:u8:67x301 permute:f64:5x40x33:axes=2,0,1
         in-place:f16:3x301x53 ratios:f32:70x90 ratios:c128:2x90x70)
add_test(NAME bench.TinyFactorisations COMMAND diatile-bench-ldl --device cpu --repeats 1
         --case 5,150,unpivoted:70,batch:3)
add_test(NAME bench.TinyMultiplePrecision COMMAND diatile-bench-mp --device cpu --repeats 1
         --case adb:40:256,gso:12:2048)
add_test(NAME bench.TinyLattices COMMAND diatile-bench-lll --device cpu --repeats 1 --peers fplll,cpu
         --case qary:12:20:batch=5,knapsack:8:100:nearly,gm:8:80,uniform:3:200,coppersmith:5:128)
