#!/usr/bin/env bash
# Makes the virtual environment .cache/python, and installs the named groups of packages into it.
# PYTHON chooses the interpreter; without it, an environment that works is kept.
set -euo pipefail
cd "$(dirname "$0")/.."

declare -A groups=(
  [test]='nanobind>=2.10 numpy pytest>=8 mpmath gmpy2'
  [lint]='ruff==0.17.* mypy==2.* numpy'
  [packaging]='build'
  [libraries]='torch jax pandas'
)

folder=.cache/python
python=$folder/bin/python
say() { echo "diatile: $*" >&2; }
identity() { "$1" -c 'import sys; print(sys.base_prefix, sys.version_info[:2])' 2>/dev/null; }

if [[ ! -x $folder/bin/pip ]] || ! identity $python >/dev/null ||
  [[ -n ${PYTHON:-} && $(identity "$PYTHON") != "$(identity $python)" ]]; then
  say "making $folder from ${PYTHON:-python3}"
  # The tests then see any array library that the interpreter already has.
  "${PYTHON:-python3}" -m venv --clear --system-site-packages $folder
fi

for group in "$@"; do
  read -ra packages <<<"${groups[$group]}"
  record=$folder/installed-$group.txt
  [[ -f $record && $(<"$record") == "${packages[*]}" ]] && continue
  say "installing ${packages[*]} into $folder"
  if [[ $group == libraries ]]; then
    # PyTorch unpacks to 6 GB, which uv does in parallel.
    $python -m pip install --quiet uv
    $python -m uv pip install --quiet --python $python "${packages[@]}"
  else
    $python -m pip install --quiet --no-compile "${packages[@]}"
  fi
  echo "${packages[*]}" >"$record"
done
