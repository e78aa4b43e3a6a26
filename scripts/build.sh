#!/usr/bin/env bash
# Configures and builds build/. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

say() { echo "diatile: $*" >&2; }

scripts/configure.sh "$@"
# With relative paths, ccache also serves other checkouts and the tests of installing.
export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$PWD}
cmake --build --preset default --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"

has_gpu() { [[ -e /dev/nvidiactl ]] || nvidia-smi --list-gpus &>/dev/null; }
if grep -qi '^DIATILE_CUDA:STRING=AUTO' build/CMakeCache.txt &&
  ! grep -q '\.cu"' build/compile_commands.json && has_gpu; then
  say "this machine has an NVIDIA GPU, but no nvcc of CUDA 13 or later, so the build is CPU-only."
  say "Install NVIDIA's CUDA Toolkit 13, or conda-forge's cuda-nvcc (see docs/install.md)."
  say "Then, with nvcc on PATH or under /usr/local/cuda, run make again."
fi
