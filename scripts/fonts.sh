#!/usr/bin/env bash
# Prints the files of the font that plots use, or nothing if there is none. Fontconfig's programs
# are often missing where its library is installed, so the usual folders are searched first.
set -euo pipefail

IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}:/usr/local:/usr:${HOME:-}/.local"
for prefix in "${prefixes[@]}"; do
  [[ -n $prefix ]] || continue
  found=$(find -L "$prefix"/{share/,}fonts -name DejaVuSans.ttf -o -name DejaVuSans-Bold.ttf \
    2>/dev/null || true)
  if [[ $found == *DejaVuSans.ttf* ]]; then
    # Some systems link to the same files from a second folder.
    awk -F/ '!seen[$NF]++' <<<"$found"
    exit
  fi
done

# Any other must have θ, φ and the minus sign.
letters='charset=3b8 3c6 2212'
if [[ -n $(fc-list ":$letters" 2>/dev/null) ]]; then
  fc-match --format='%{file}\n' ":$letters"
fi
