#!/usr/bin/env bash
# Checks every source file, or only those named. With --format, rewrites their layout instead.
set -euo pipefail
cd "$(dirname "$0")/.."

rewrite=false
if [[ ${1:-} == --format ]]; then
  rewrite=true
  shift
fi

files=()
while IFS= read -rd '' file; do
  if [[ -f $file ]]; then files+=("$file"); fi
done < <(git ls-files -z --cached --others --exclude-standard -- "$@")

matching() { printf '%s\n' "${files[@]}" | grep -E "$1" || true; }
mapfile -t cxx < <(matching '\.(cpp|hpp|cu|cuh)$')
mapfile -t host < <(matching '\.cpp$')
mapfile -t python < <(matching '\.pyi?$')
mapfile -t shell < <(matching '\.sh$|^\.ci/run$')

python_tool() { .cache/python/bin/python -m "$@"; }
if ((${#python[@]})); then scripts/python-setup.sh lint; fi

if $rewrite; then
  if ((${#cxx[@]})); then clang-format-22 -i "${cxx[@]}"; fi
  if ((${#python[@]})); then python_tool ruff format --no-cache "${python[@]}"; fi
  exit
fi

# Prints what a build compiles for a file: the file itself, or a unity source that includes it.
unit_of() {
  local unit
  if grep -qF "/$1\"" "$2/compile_commands.json"; then
    echo "$1"
    return
  fi
  while read -r unit; do
    if grep -qF "/$1\"" "$unit"; then
      echo "$unit"
      return
    fi
  done < <(sed -n 's/^ *"file": "\(.*\.cxx\)",*$/\1/p' "$2/compile_commands.json")
}

# Each file is checked with the flags of a build that compiles it. A CPU-only build has the stubs,
# and only a build with CUDA has the files that need its headers.
tidy() {
  local file build unit jobs=()
  cmake --preset default >/dev/null && cmake --preset sanitize >/dev/null || return
  for file in "${host[@]}"; do
    for build in build build-sanitize; do
      unit=$(unit_of "$file" $build)
      [[ -n $unit ]] || continue
      [[ " ${jobs[*]} " == *" $unit "* ]] || jobs+=("-p=$build" "$unit")
      continue 2
    done
    echo "diatile: clang-tidy skips $file, which is not built on this machine" >&2
  done
  ((${#jobs[@]})) || return 0
  # clang cannot parse g++'s omp.h, and may have none of its own version.
  local openmp=(/usr/lib/llvm-*/lib/clang/*/include/omp.h)
  mkdir -p .cache/openmp && ln -sf "${openmp[-1]}" .cache/openmp/omp.h || return
  printf '%s\0' "${jobs[@]}" | xargs -0 -n 2 -P "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    clang-tidy-22 --quiet --extra-arg=-fno-caret-diagnostics \
    --extra-arg=-idirafter"$PWD/.cache/openmp"
}

failed=()
if ((${#cxx[@]})); then clang-format-22 --dry-run --Werror "${cxx[@]}" || failed+=(clang-format); fi
if ((${#shell[@]})); then shellcheck "${shell[@]}" || failed+=(shellcheck); fi
if ((${#python[@]})); then
  python_tool ruff check --no-cache "${python[@]}" || failed+=(ruff)
  python_tool ruff format --no-cache --diff --quiet "${python[@]}" || failed+=(ruff-format)
fi
if [[ -n $(matching '^python/.*\.pyi?$') ]]; then python_tool mypy || failed+=(mypy); fi
if ((${#host[@]})); then tidy || failed+=(clang-tidy); fi

if ((${#failed[@]})); then
  echo "diatile: failed: ${failed[*]}" >&2
  exit 1
fi
