#!/usr/bin/env bash
# Configures build/. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v cmake >/dev/null || ! command -v ninja >/dev/null; then
  echo "diatile: missing $(scripts/missing.sh | xargs); 'make setup' installs what is missing" >&2
  exit 1
fi

# CMake never looks for a compiler twice, so it starts afresh when the environment names another.
toolchain="${CXX:-} ${CUDACXX:-}"
if [[ -f build/toolchain.txt && $(<build/toolchain.txt) != "$toolchain" ]]; then
  rm -rf build/CMakeCache.txt build/CMakeFiles
fi
mkdir -p build
echo "$toolchain" >build/toolchain.txt

# The Python package is built once scripts/python-setup.sh has made an environment for it.
python=$PWD/.cache/python/bin/python
options=(-DDIATILE_BUILD_PYTHON=OFF)
if "$python" -c 'import nanobind' 2>/dev/null; then
  options=(-DDIATILE_BUILD_PYTHON=ON -DPython_EXECUTABLE="$python")
  # Nor does CMake notice that the same path now leads to another interpreter.
  if ! cmp -s .cache/python/pyvenv.cfg build/python.txt; then
    options=(-U '*Python*' -U 'nanobind*' -U 'NB_*' "${options[@]}")
    rm -rf build/python/diatile
    cp .cache/python/pyvenv.cfg build/python.txt
  fi
fi

# Forgetting where nvcc was lets a newly installed one be found.
cmake --preset default -U DIATILE_NVCC "${options[@]}" "$@"
