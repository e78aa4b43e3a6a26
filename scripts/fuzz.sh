#!/usr/bin/env bash
# Fuzzes readers under the address and undefined-behaviour sanitizers. It needs clang with libFuzzer,
# and `make build`. `binaries` are those of `diatile kernels`, and `files` all the others, which
# start from the small files in any further folders.
# Usage: scripts/fuzz.sh binaries|files [SECONDS [FOLDER...]]
set -euo pipefail
cd "$(dirname "$0")/.."

target=${1:-}
folder=build/fuzz/$target
case $target in
  binaries) sources=(src/inspect/*.cpp src/io/input_file.cpp) entry=tests/inspect/fuzz.cpp ;;
  files) sources=(src/io/*.cpp src/antenna/files/*.cpp src/antenna/element*.cpp) entry=tests/programs/fuzz.cpp ;;
  *) echo "usage: scripts/fuzz.sh binaries|files [SECONDS [FOLDER...]]" >&2 && exit 2 ;;
esac
mkdir -p "$folder/corpus"

compiler=${FUZZ_CXX:-clang++-22}
flags=(-std=c++20 -O1 -g1 "-fsanitize=fuzzer,address,undefined" -fno-sanitize-recover=all
  -D_GLIBCXX_ASSERTIONS -DFMT_DEPRECATED_HEAVY_CORE -Iinclude -Isrc)
printf '#include "%s"\n' "${sources[@]/#/$PWD/}" >"$folder/readers.cpp"
for source in "$folder/readers.cpp" "$entry"; do
  $(command -v ccache) "$compiler" "${flags[@]}" -c "$source" -o "$folder/${source##*/}.o"
done
# The rest of the library is linked as the program has it. The first definition of a name wins.
mapfile -t libraries < <(ninja -C build -t commands bin/diatile | tail -1 | tr ' ' '\n' | grep '^/.*/lib[^/]*$')
"$compiler" "${flags[@]}" "$folder"/*.o build/src/libdiatile.a "${libraries[@]}" \
  -Wl,--allow-multiple-definition -o "$folder/fuzz"

if [[ $target == binaries ]]; then
  find build/tests/inspect/samples -type f -size -64k ! -name '*.log' -exec cp {} "$folder/corpus" \;
elif (($# > 2)); then
  while read -r file; do
    for reader in {0..8}; do
      { printf '%b' "\\x0$reader" && head -c 3000 "$file"; } >"$folder/corpus/$reader-${file##*/}"
    done
  done < <(find "${@:3}" -type f)
fi
"$folder/fuzz" "$folder/corpus" -max_total_time="${2:-60}" -timeout=5 -malloc_limit_mb=256 \
  -rss_limit_mb=2048 -artifact_prefix="$folder/" -print_final_stats=1
