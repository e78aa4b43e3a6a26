#!/usr/bin/env bash
# Packs the programs, the Python package, its tests and the libraries and font that they need, for a
# GPU host.
# Usage: scripts/bundle.sh [BUILD_FOLDER [OUTPUT_FOLDER]]
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
build=$(realpath -m "${1:-$root/build}")
dist=$(realpath -m "${2:-$root/dist}")
limit_kib=$((50 * 1024))

fail() {
  echo "bundle: $*" >&2
  exit 1
}

command -v xz >/dev/null || fail "xz is missing; install xz-utils"
[[ -x $build/bin/diatile-tests ]] || fail "$build/bin/diatile-tests is missing; run make build"
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$stage/bin" "$stage/lib" "$stage/spare" "$stage/fonts" "$build/bundle" "$dist"

programs=()
for program in "$build"/bin/{diatile,example-}*; do
  [[ -x $program ]] || continue
  programs+=("$program")
  strip -o "$stage/bin/${program##*/}" "$program"
done
# It is not among the programs, so its libraries are not packed: MPI must be the host's own.
plugin=$build/bin/diatile-mpi.so
if [[ -f $plugin ]]; then strip -o "$stage/bin/${plugin##*/}" "$plugin"; fi

cd "$root"
sources=(pyproject.toml README.md docs/*.md tests/docs/{blocks,machine,test_python_blocks}.py)
for file in tests/python bench/*.py; do
  if [[ -e $file ]]; then sources+=("$file"); fi
done
if [[ -d $build/python/diatile ]]; then
  tar -c --exclude=__pycache__ "${sources[@]}" -C "$build" python/diatile | tar -x -C "$stage"
  programs+=("$build"/python/diatile/*.so)
fi

needed=$(ldd "${programs[@]}")
if grep 'not found' <<<"$needed" >&2; then fail "a library is missing"; fi
libraries=$(sed -n 's/^\s*\(\S*\) => \(.*\) (0x.*/\1 \2/p' <<<"$needed" | sort -u)
while read -r name path; do
  case $name in
    # glibc and CUDA must be the host's own.
    libc.so* | libm.so* | libmvec.so* | libdl.so* | libpthread.so* | librt.so* | *ld-linux*) ;;
    libcuda* | libcublas* | libcufft* | libnv*) ;;
    # The host's libraries may need newer versions of these, so they are used only if need be.
    libstdc++.so* | libgcc_s.so* | libgomp.so* | libz.so* | libzstd.so* | liblz4.so*)
      cp -L "$path" "$stage/spare/$name"
      ;;
    # It changes as often as the programs do.
    libdiatile.so*) mkdir "$stage/own" && strip -o "$stage/own/$name" "$path" ;;
    *) cp -L "$path" "$stage/lib/$name" ;;
  esac
done <<<"$libraries"

mapfile -t fonts < <(scripts/fonts.sh)
((${#fonts[@]} > 0)) || fail "there is no font for plots; run make setup"
cp -L "${fonts[@]}" "$stage/fonts"

# Compressing OpenBLAS takes a while, and it seldom changes.
key=$(cd "$stage" && find lib spare fonts -type f -exec cksum {} + | sort | cksum | cut -d' ' -f1)
cached=$build/bundle/libraries-$key.tar.xz
if [[ ! -f $cached ]]; then
  rm -f "$build"/bundle/libraries-*
  tar -C "$stage" -c lib spare fonts | xz --lzma2=preset=3,dict=64MiB >"$cached.part"
  mv "$cached.part" "$cached"
fi
cp "$cached" "$dist/libraries.tar.xz"
# A large dictionary finds the copy of the library that each program holds.
tar -C "$stage" -c --exclude=./lib --exclude=./spare --exclude=./fonts . |
  xz --lzma2=preset=1,dict=64MiB >"$dist/programs.tar.xz"
install -m 755 "$root/scripts/bundle-run.sh" "$dist/run"

size_kib=$(du -sk "$dist" | cut -f1)
((size_kib < limit_kib)) || fail "$dist holds $((size_kib / 1024)) MiB, but must stay under 50"
echo "$dist holds $(((size_kib + 1023) / 1024)) MiB. Copy it to the GPU host, and there: ./run all"
