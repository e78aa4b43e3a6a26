#!/usr/bin/env bash
# Installs what scripts/missing.sh lists for the same argument: with apt if it can, else from
# conda-forge into .cache/conda. If neither works, it lists what is missing.
set -euo pipefail
cd "$(dirname "$0")/.."

purpose=${1:-build}
say() { echo "diatile: $*" >&2; }

nothing_is_missing() {
  local found
  found=$(scripts/in-environment.sh scripts/missing.sh "$purpose") || exit
  mapfile -t missing < <(printf %s "$found")
  ((${#missing[@]} == 0))
}

install_with_apt() {
  command -v apt-get >/dev/null || return
  local as_root=()
  if ((EUID != 0)); then
    command -v sudo >/dev/null || return
    # Without a terminal, nobody is there to give a password.
    if [[ -t 0 ]]; then as_root=(sudo); else as_root=(sudo -n); fi
  fi
  say "installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  "${as_root[@]}" true || return
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq
    -o DPkg::Lock::Timeout=120)
  # One broken source fails the update, though the lists that matter may be in order.
  "${apt[@]}" update || true
  "${apt[@]}" install --yes --no-install-recommends --no-remove "${missing[@]}"
}

install_with_conda() {
  local tool prefix=$PWD/.cache/conda
  for tool in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    command -v "$tool" >/dev/null || continue
    say "missing ${missing[*]}; installing environment.yml from conda-forge into .cache/conda"
    rm -rf "$prefix"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
      "$tool" env create --quiet --prefix "$prefix" --file environment.yml && return
    rm -rf "$prefix"
    break
  done
  return 1
}

if [[ -n ${PYTHON:-} ]] && ! "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
  say "PYTHON is $PYTHON, which is not Python 3.10 or later"
  exit 1
fi

nothing_is_missing && exit
# An environment of ours has its own compiler, which does not see the system's libraries.
if [[ $purpose == lint || ! -d .cache/conda ]]; then
  install_with_apt && nothing_is_missing && exit
fi
if ! printf '%s\n' "${missing[@]}" | grep -qv openmpi; then
  say "going on without MPI, which is optional; to have it, install ${missing[*]}"
  exit
fi
if [[ $purpose != lint ]]; then
  install_with_conda && nothing_is_missing && exit
fi

say "these are missing or too old, and could not be installed: ${missing[*]}"
say "on Debian or Ubuntu, run as root: apt-get install ${missing[*]}"
if [[ $purpose != lint ]]; then
  say "without root, put micromamba, mamba or conda on PATH and run this again (docs/install.md)"
fi
exit 1
