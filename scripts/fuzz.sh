#!/usr/bin/env bash
# Fuzzes the readers of `diatile kernels`, under the address and undefined-behaviour sanitizers.
# It needs clang with libFuzzer, and starts from the samples that `make build` compiles.
# Usage: scripts/fuzz.sh [SECONDS]
set -euo pipefail
cd "$(dirname "$0")/.."

folder=build/fuzz
samples=build/tests/inspect/samples
[[ -d $samples ]] || { echo "fuzz: $samples is missing; run make build with nvcc" >&2 && exit 1; }
mkdir -p $folder/corpus

compiler=${FUZZ_CXX:-clang++-22}
flags=(-std=c++20 -O1 -g1 "-fsanitize=fuzzer,address,undefined" -fno-sanitize-recover=all
  -D_GLIBCXX_ASSERTIONS -DFMT_DEPRECATED_HEAVY_CORE -Iinclude -Isrc)
objects=()
for source in src/inspect/*.cpp src/io/input_file.cpp src/core/host_memory.cpp tests/inspect/fuzz.cpp; do
  objects+=("$folder/${source##*/}.o")
  $(command -v ccache) "$compiler" "${flags[@]}" -c "$source" -o "${objects[-1]}"
done
"$compiler" "${flags[@]}" "${objects[@]}" -lfmt -lelf -lzstd -llz4 -o $folder/fuzz

find $samples -type f -size -64k ! -name '*.log' -exec cp {} $folder/corpus \;
$folder/fuzz $folder/corpus -max_total_time="${1:-60}" -timeout=5 -malloc_limit_mb=256 \
  -rss_limit_mb=1024 -artifact_prefix=$folder/ -print_final_stats=1
