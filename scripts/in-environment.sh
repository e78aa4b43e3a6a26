#!/usr/bin/env bash
# Runs a command, inside the conda-forge environment if setup.sh had to make one.
set -euo pipefail

prefix=$(cd "$(dirname "$0")/.." && pwd)/.cache/conda
if [[ -x $prefix/bin/g++ ]]; then
  export PATH=$prefix/bin:$PATH CC=$prefix/bin/gcc CXX=$prefix/bin/g++
  export CMAKE_PREFIX_PATH=$prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
fi
exec "$@"
