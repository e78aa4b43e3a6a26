#!/usr/bin/env bash
# dist/run: unpacks the bundle into a temporary folder, and runs its programs.
set -euo pipefail

usage() {
  cat <<'END'
usage: run tests [FILTER [OPTION...]]      the test programs (default: their GPU cases)
       run memcheck|racecheck|initcheck [FILTER [OPTION...]]
                                           under compute-sanitizer (default: *Quick*Gpu*)
       run examples                        the programs of examples/
       run pytest [ARGUMENT...]            tests/python and the manual's Python, with python3
       run bench [ARGUMENT...]             diatile-bench
       run all                             all of those
       run exec COMMAND...                 any command, with the programs on its PATH and the package
                                           and bench/*.py on its PYTHONPATH
FILTER is a GoogleTest filter, such as 'Accuracy.*Gpu', and OPTION a GoogleTest option.
END
}

fail() {
  echo "run: $*" >&2
  exit 3
}

decompress() {
  if command -v xz >/dev/null; then
    xz -d
  elif command -v python3 >/dev/null; then
    python3 -c 'import lzma, sys; sys.stdout.buffer.write(lzma.open(sys.stdin.buffer).read())'
  else
    fail "unpacking needs xz or python3"
  fi
}

unpack() {
  local here archive spare problems
  here=$(dirname "$0")
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  for archive in libraries programs; do
    decompress <"$here/$archive.tar.xz" | tar -x --no-same-owner -C "$folder"
  done
  export PATH=$folder/bin:$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
  export LD_LIBRARY_PATH=$folder/own:$folder/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export PYTHONPATH=$folder/python:$folder/bench${PYTHONPATH:+:$PYTHONPATH}
  # The host may have no fonts, or settings that the bundle's Fontconfig cannot read.
  export FONTCONFIG_FILE=$folder/fonts.conf
  cat >"$FONTCONFIG_FILE" <<END
<fontconfig>
  <dir><![CDATA[$folder/fonts]]></dir>
  <cachedir><![CDATA[$folder/font-cache]]></cachedir>
</fontconfig>
END
  # A spare library stands in only where the host's is missing or too old.
  problems=$(ldd "$folder"/bin/* "$folder"/python/diatile/*.so 2>&1 | grep 'not found' || true)
  for spare in "$folder"/spare/*; do
    if [[ $problems == *"${spare##*/}"* ]]; then mv "$spare" "$folder/lib"; fi
  done
}

# Prints the test programs that have a case matching the filter.
programs_matching() {
  local program listing
  for program in "$folder"/bin/diatile*-tests; do
    listing=$("$program" --gtest_list_tests --gtest_filter="$1") || fail "cannot start $program"
    if [[ $listing == *$'\n  '* ]]; then echo "$program"; fi
  done
}

# Usage: run_tests TOOL FILTER [OPTION...], where TOOL is a sanitizer's name or empty.
run_tests() {
  local tool=$1 filter=$2 programs program status=0 wrapper=()
  shift 2
  if [[ -n $tool ]]; then
    command -v compute-sanitizer >/dev/null || fail "compute-sanitizer is not on PATH"
    wrapper=(compute-sanitizer --tool "$tool" --error-exitcode 1 --print-limit 10
      --show-backtrace device)
  fi
  programs=$(programs_matching "$filter") || return
  [[ -n $programs ]] || fail "no test matches $filter"
  while read -r -u 3 program; do
    "${wrapper[@]}" "$program" --gtest_filter="$filter" "$@" || status=1
  done 3<<<"$programs"
  return $status
}

run_examples() {
  local program status=0
  for program in "$folder"/bin/example-*; do
    echo "${program##*/}:"
    "$program" || status=1
  done
  return $status
}

run_pytest() {
  local suffix
  [[ -d $folder/python ]] || fail "this bundle has no Python package"
  suffix=$(python3 -c 'import sysconfig; print(sysconfig.get_config_var("EXT_SUFFIX"))') ||
    fail "python3 is missing"
  cd "$folder/python/diatile"
  [[ -f _core$suffix || -f _core.abi3.so ]] ||
    fail "$(python3 -V) cannot load" ./*.so "; make the bundle with PYTHON set to that version"
  cd "$folder"
  python3 -m pytest "$@"
}

run_step() {
  local step=$1
  shift
  case $step in
    tests) run_tests "" "${1:-*Gpu*}" "${@:2}" ;;
    memcheck | racecheck | initcheck) run_tests "$step" "${1:-*Quick*Gpu*}" "${@:2}" ;;
    examples) run_examples ;;
    pytest) run_pytest "$@" ;;
    bench) DIATILE_DEVICE=${DIATILE_DEVICE:-cuda} diatile-bench "$@" ;;
    exec) "$@" ;;
  esac
}

run_all() {
  local step failed=()
  for step in tests examples pytest memcheck racecheck initcheck bench; do
    echo "== $step"
    (run_step "$step") || failed+=("$step")
  done
  echo "== failed: ${failed[*]:-nothing}"
  ((${#failed[@]} == 0))
}

export DIATILE_REQUIRE_GPU=${DIATILE_REQUIRE_GPU-1}
case ${1:-} in
  tests | examples | pytest | memcheck | racecheck | initcheck | bench | exec)
    unpack
    run_step "$@"
    ;;
  all)
    unpack
    run_all
    ;;
  -h | --help) usage ;;
  *)
    usage >&2
    exit 2
    ;;
esac
