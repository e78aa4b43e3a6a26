# Everything comes from the system. What is missing stops CMake with one line that installs it all.
if(DEFINED ENV{CONDA_PREFIX})
  list(PREPEND CMAKE_SYSTEM_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

# Further arguments go to find_package. A parent project may have made the target already.
# Without a compiler CMake cannot tell what is there, so all counts as missing.
macro(diatile_require name target debian_package conda_package)
  if(NOT TARGET ${target} AND CMAKE_CXX_COMPILER_LOADED)
    find_package(${name} QUIET ${ARGN})
  endif()
  if(NOT TARGET ${target})
    diatile_note_missing(${name} "${debian_package}" "${conda_package}")
  endif()
endmacro()

# Makes the target diatile::NAME, for a library that some systems ship with no CMake package.
# Further arguments are folders below include/ that may hold the header.
macro(diatile_require_library name header debian_package conda_package)
  find_path(DIATILE_${name}_HEADERS ${header} PATH_SUFFIXES ${ARGN})
  find_library(DIATILE_${name}_LIBRARY ${name})
  if(DIATILE_${name}_HEADERS AND DIATILE_${name}_LIBRARY)
    add_library(diatile::${name} UNKNOWN IMPORTED)
    set_target_properties(diatile::${name} PROPERTIES IMPORTED_LOCATION ${DIATILE_${name}_LIBRARY}
                          INTERFACE_INCLUDE_DIRECTORIES ${DIATILE_${name}_HEADERS})
  else()
    diatile_note_missing(lib${name} ${debian_package} ${conda_package})
  endif()
endmacro()

diatile_require(OpenMP OpenMP::OpenMP_CXX g++ gxx COMPONENTS CXX)
diatile_require(fmt fmt::fmt libfmt-dev fmt)
# fmt/core.h is the quick way to fmt::format in fmt 9. The latest versions give it only on request.
add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
diatile_require(hwy hwy::hwy libhwy-dev libhwy)
# Another BLAS may own the plain cblas.h, so look for the folder that holds OpenBLAS's own.
diatile_require_library(openblas openblas_config.h libopenblas-openmp-dev openblas
                        openblas-openmp openblas-pthread openblas-serial openblas)
diatile_require_library(fftw3 fftw3.h libfftw3-dev fftw)
diatile_require_library(fftw3f fftw3.h libfftw3-dev fftw)
diatile_require_library(gmp gmp.h libgmp-dev gmp ${CMAKE_LIBRARY_ARCHITECTURE})
diatile_require_library(mpfr mpfr.h libmpfr-dev mpfr)
diatile_require_library(elf gelf.h libelf-dev elfutils)
diatile_require_library(zstd zstd.h libzstd-dev zstd)
diatile_require_library(lz4 lz4.h liblz4-dev lz4-c)
diatile_require_library(z zlib.h zlib1g-dev zlib)
diatile_require_library(cairo cairo.h libcairo2-dev cairo cairo)
diatile_require_library(pugixml pugixml.hpp libpugixml-dev pugixml)
diatile_require(nlohmann_json nlohmann_json::nlohmann_json nlohmann-json3-dev nlohmann_json)

if(DIATILE_BUILD_PROGRAMS)
  diatile_require(CLI11 CLI11::CLI11 libcli11-dev cli11)
endif()
if(DIATILE_BUILD_TESTS)
  diatile_require(GTest GTest::gmock_main "libgtest-dev;libgmock-dev" "gtest;gmock")
endif()
if(DIATILE_BUILD_PYTHON)
  diatile_require(Python Python::Module python3-dev python
                  3.10 COMPONENTS Interpreter Development.Module)
endif()

diatile_stop_if_missing()
