#!/usr/bin/env bash
# Configures and builds build/. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

say() { echo "diatile: $*" >&2; }

if ! command -v cmake >/dev/null || ! command -v ninja >/dev/null; then
  say "missing $(scripts/missing.sh | xargs); 'make setup' installs what is missing"
  exit 1
fi

# CMake never looks for a compiler twice, so it starts afresh when the environment names another.
toolchain="${CXX:-} ${CUDACXX:-}"
if [[ -f build/toolchain.txt && $(<build/toolchain.txt) != "$toolchain" ]]; then
  rm -rf build/CMakeCache.txt build/CMakeFiles
fi
mkdir -p build
echo "$toolchain" >build/toolchain.txt

# Forgetting where nvcc was lets a newly installed one be found.
cmake --preset default -U DIATILE_NVCC "$@"
cmake --build --preset default --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"

has_gpu() { [[ -e /dev/nvidiactl ]] || nvidia-smi --list-gpus &>/dev/null; }
if grep -qi '^DIATILE_CUDA:STRING=AUTO' build/CMakeCache.txt &&
  ! grep -q '\.cu"' build/compile_commands.json && has_gpu; then
  say "this machine has an NVIDIA GPU, but no nvcc of CUDA 13 or later, so the build is CPU-only."
  say "Install NVIDIA's CUDA Toolkit 13, or conda-forge's cuda-nvcc (see docs/install.md)."
  say "Then, with nvcc on PATH or under /usr/local/cuda, run make again."
fi
