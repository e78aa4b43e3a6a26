# Everything comes from the system. A missing library stops CMake with the line that installs it.
function(diatile_missing name debian_package conda_package)
  message(FATAL_ERROR
    "diatile needs ${name}, which was not found. Any one of these installs it:\n"
    "  make setup\n"
    "  sudo apt-get install ${debian_package}\n"
    "  conda install -c conda-forge ${conda_package}\n")
endfunction()

# Further arguments go to find_package.
macro(diatile_require name debian_package conda_package)
  find_package(${name} QUIET ${ARGN})
  if(NOT ${name}_FOUND)
    diatile_missing(${name} ${debian_package} ${conda_package})
  endif()
endmacro()

diatile_require(fmt libfmt-dev fmt)
# fmt/core.h is the quick way to fmt::format in fmt 9. The latest versions give it only on request.
target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
diatile_require(OpenMP g++ gxx COMPONENTS CXX)
diatile_require(hwy libhwy-dev libhwy)

set(BLA_VENDOR OpenBLAS)
find_package(BLAS QUIET)
# Another BLAS may own the plain cblas.h, so look for the folder that holds OpenBLAS's own.
find_path(DIATILE_OPENBLAS_HEADERS openblas_config.h
          PATH_SUFFIXES openblas-openmp openblas-pthread openblas-serial openblas)
if(NOT BLAS_FOUND OR NOT DIATILE_OPENBLAS_HEADERS)
  diatile_missing(OpenBLAS libopenblas-openmp-dev openblas)
endif()
target_include_directories(BLAS::BLAS INTERFACE ${DIATILE_OPENBLAS_HEADERS})

# Makes the target diatile::NAME, for a library that some systems ship with no CMake package.
function(diatile_require_library name header debian_package conda_package)
  find_path(DIATILE_${name}_HEADERS ${header})
  find_library(DIATILE_${name}_LIBRARY ${name})
  if(NOT DIATILE_${name}_HEADERS OR NOT DIATILE_${name}_LIBRARY)
    diatile_missing(lib${name} ${debian_package} ${conda_package})
  endif()
  add_library(diatile::${name} UNKNOWN IMPORTED)
  set_target_properties(diatile::${name} PROPERTIES IMPORTED_LOCATION ${DIATILE_${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${DIATILE_${name}_HEADERS})
endfunction()

diatile_require_library(elf gelf.h libelf-dev elfutils)
diatile_require_library(zstd zstd.h libzstd-dev zstd)
diatile_require_library(lz4 lz4.h liblz4-dev lz4-c)

if(DIATILE_BUILD_PROGRAMS)
  diatile_require(CLI11 libcli11-dev cli11)
endif()
if(DIATILE_BUILD_PROGRAMS OR DIATILE_BUILD_TESTS)
  diatile_require(nlohmann_json nlohmann-json3-dev nlohmann_json)
endif()
if(DIATILE_BUILD_TESTS)
  diatile_require(GTest libgtest-dev gtest)
  if(NOT TARGET GTest::gmock_main)
    diatile_missing(GoogleMock libgmock-dev gmock)
  endif()
endif()
