add_library(diatile STATIC
  core/array.cpp core/backend.cpp core/context.cpp core/device.cpp core/dtype.cpp
  core/host_memory.cpp core/layout.cpp core/operation.cpp core/scalar.cpp core/together.cpp
  core/hand_out.cpp core/version.cpp core/view.cpp
  ops/checks.cpp ops/copy/api.cpp
  ops/ldl/api.cpp ops/ldl/conveniences.cpp ops/ldl/factorisation.cpp
  ops/permute/api.cpp ops/permute/in_place.cpp ops/permute/problem.cpp
  ops/product/api.cpp ops/ratios/api.cpp ops/summation/api.cpp ops/summation/cpu.cpp)
add_library(diatile::diatile ALIAS diatile)
target_include_directories(diatile PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_compile_features(diatile INTERFACE cxx_std_20)
target_link_libraries(diatile PRIVATE fmt::fmt OpenMP::OpenMP_CXX hwy::hwy diatile::openblas
                      diatile::fftw3 diatile::fftw3f diatile::elf diatile::zstd diatile::lz4
                      diatile::cairo diatile::pugixml diatile::z diatile::mpfr diatile::gmp
                      nlohmann_json::nlohmann_json)
set_property(SOURCE core/version.cpp PROPERTY COMPILE_DEFINITIONS
             DIATILE_VERSION="${PROJECT_VERSION}")

# For the project's own programs and tests, which may use the headers under src/.
add_library(diatile_internal INTERFACE)
target_include_directories(diatile_internal INTERFACE .)
target_link_libraries(diatile_internal INTERFACE diatile fmt::fmt diatile::mpfr diatile::gmp)

add_subdirectory(antenna)
add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(inspect)
add_subdirectory(io)
add_subdirectory(lattice)
add_subdirectory(ops/fourier)
add_subdirectory(ops/lstsq)
add_subdirectory(ops/streaming)
foreach(operation fourier ldl permute product ratios)
  add_subdirectory(ops/${operation}/cpu)
  add_subdirectory(ops/${operation}/gpu)
endforeach()
add_subdirectory(ops/mp)

# The CPU's kernels stay apart, so that their neighbours cannot change what is inlined.
diatile_compile_in_units(diatile "(core|cpu|cuda)/.*" "ops/([^/]*/)?[^/]*" "ops/ldl/[^/]*"
                         "ops/streaming/[^/]*" "ops/mp/[^/]*"
                         "ops/mp/product/.*" "ops/mp/(factor|fit)/.*" "lattice/[^/]*"
                         "lattice/lll/[^/]*"
                         "ops/product/gpu/.*"
                         "ops/(permute|ratios)/gpu/.*" "ops/fourier/(nufft/)?[^/]*"
                         "ops/fourier/cpu/(fft|gridding|passes|sort)"
                         "io/.*" "inspect/.*" "inspect/source_.*"
                         "antenna/[^/]*"
                         "antenna/(angles|earth|element.*|layouts|rectangular_grid|taper|window.*)"
                         "antenna/files/.*" "antenna/files/(column_names|layout_.*|weights_.*)"
                         "antenna/plot/.*" "antenna/synthesis/.*" "antenna/trials/.*")
