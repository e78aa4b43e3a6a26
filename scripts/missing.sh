#!/usr/bin/env bash
# Prints the Debian package of each thing that is missing: for a build, with "test" for the Python
# package and MPI too, or with "lint" for the linters as well. It looks for the things themselves, so
# any way of installing them counts.
set -euo pipefail
cd "$(dirname "$0")/.."

read -ra compiler <<<"${CXX:-c++}"
IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}:/usr/local:/usr"

has() { command -v "$1" >/dev/null; }

# Folders below include/ count, because Debian and Fedora keep OpenBLAS's headers in one.
has_header() {
  local prefix
  for prefix in "${prefixes[@]}"; do
    [[ -n $prefix ]] || continue
    compgen -G "$prefix/include/$1" >/dev/null && return
    compgen -G "$prefix/include/*/$1" >/dev/null && return
  done
  "${compiler[@]}" -E -x c++ - <<<"#include <$1>" &>/dev/null
}

has_compiler() {
  "${compiler[@]}" -std=c++20 -fopenmp -fsyntax-only -x c++ - &>/dev/null <<'SOURCE'
#include <omp.h>
#include <version>
static_assert(__cpp_lib_to_chars >= 201611 && __cpp_lib_ranges >= 201911);
SOURCE
}

has_cmake() {
  has cmake && { echo 3.22 && cmake --version | sed -n '1s/.*version //p'; } | sort --check=quiet -V
}

has_compiler || echo g++
has_cmake || echo cmake
has ninja || echo ninja-build
has_header openblas_config.h || echo libopenblas-openmp-dev
has_header hwy/highway.h || echo libhwy-dev
has_header fftw3.h || echo libfftw3-dev
has_header gmp.h || echo libgmp-dev
has_header mpfr.h || echo libmpfr-dev
has_header fmt/core.h || echo libfmt-dev
has_header gelf.h || echo libelf-dev
has_header zstd.h || echo libzstd-dev
has_header lz4.h || echo liblz4-dev
has_header zlib.h || echo zlib1g-dev
has_header cairo.h || echo libcairo2-dev
[[ -n $(scripts/fonts.sh) ]] || echo fonts-dejavu-core
has_header pugixml.hpp || echo libpugixml-dev
has_header CLI/CLI.hpp || echo libcli11-dev
has_header nlohmann/json.hpp || echo nlohmann-json3-dev
has_header gtest/gtest.h || echo libgtest-dev
has_header gmock/gmock.h || echo libgmock-dev

if [[ ${1:-build} != build ]]; then
  python=${PYTHON:-.cache/python/bin/python}
  [[ -n ${PYTHON:-} || -x $python ]] || python=python3
  python_runs() { "$python" -c "import os, sys, sysconfig; $1" &>/dev/null; }
  python_runs 'assert sys.version_info >= (3, 10)' || echo python3
  python_runs 'import ensurepip' || echo python3-venv
  python_runs 'os.stat(sysconfig.get_path("include") + "/Python.h")' || echo python3-dev
  # The compiler's wrapper can be there without the headers.
  mpicxx -E -x c++ - <<<'#include <mpi.h>' &>/dev/null || echo libopenmpi-dev
  has mpirun || echo openmpi-bin
fi

if [[ ${1:-} == lint ]]; then
  for tool in git clang-format-22 clang-tidy-22 shellcheck; do has $tool || echo $tool; done
  # Any version's header serves clang-tidy, and Debian's packages of them exclude one another.
  compgen -G '/usr/lib/llvm-*/lib/clang/*/include/omp.h' >/dev/null || echo libomp-22-dev
fi
