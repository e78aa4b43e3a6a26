#!/usr/bin/env bash
# Compiles samples/ into each kind of file that `diatile kernels` reads, and keeps what the
# compilers print of them. Usage: make-samples.sh FOLDER NVCC [OPTION...]
set -euo pipefail

sources=$(cd "$(dirname "$0")/samples" && pwd)
rm -rf "$1" && mkdir -p "$1" && cd "$1"
shift
compiler=("$@" -w)
nvcc() { command "${compiler[@]}" "$@"; }
# Usage: logged NAME OPTION...
logged() { nvcc "${@:2}" -o "$1" 2>"$1.log" || { cat "$1.log" >&2 && false; }; }

# Most of the time goes into making PTX, so the cubins share two pieces of it.
nvcc -ptx -arch=compute_75 "$sources/figures.cu" -o static.ptx
nvcc -ptx -arch=compute_90 -DWITH_DYNAMIC_SHARED "$sources/figures.cu" -o dynamic.ptx
for arch in $(nvcc --list-gpu-code) sm_90a sm_100a sm_120a; do
  logged "static-$arch.cubin" -cubin -Xptxas -v -arch="$arch" static.ptx
done
for arch in sm_90 sm_100 sm_120; do
  logged "dynamic-$arch.cubin" -cubin -Xptxas -v -arch=$arch dynamic.ptx
done
nvcc -cubin -ewp -arch=sm_90 "$sources/figures.cu" -o extensible.cubin

for mode in none speed size; do
  nvcc -fatbin --compress-mode=$mode -Xfatbin -compress-all -arch=sm_90 dynamic.ptx -o $mode.fatbin
done
nvcc -fatbin "$sources/namesake.cu" -DTHREADS=64 -DLAUNCHER=launch -o suffixes.fatbin \
  -gencode arch=compute_90a,code=\"sm_90a,compute_90a\" -gencode arch=compute_100f,code=sm_100f \
  -gencode arch=compute_120f,code=compute_120f

nvcc -c -Xcompiler -fPIC -arch=sm_80 "$sources/namesake.cu" -DTHREADS=64 -DLAUNCHER=first -o a.o
nvcc -c -Xcompiler -fPIC -gencode arch=compute_80,code=sm_80 "$sources/namesake.cu" \
  -DTHREADS=512 -DLAUNCHER=second -o a_second_object_with_a_long_name.o
nvcc -shared -cudart none a.o a_second*.o -o libtwins.so
ar rcs libtwins.a a.o a_second*.o
ar rcsT libthin.a a.o a_second*.o

logged relocatable.o -dc -Xptxas -v -arch=sm_90 "$sources/figures.cu"
echo 'int main() {}' >main.cpp
logged linked -rdc=true -Xnvlink -v -arch=sm_90 relocatable.o main.cpp
strip linked
nvcc -rdc=true -arch=sm_90 "$sources/unlaunched.cu" -o unlaunched
nvcc -dc -gencode arch=compute_80,code=lto_80 "$sources/namesake.cu" -DTHREADS=64 -DLAUNCHER=f -o lto.o

cp "$sources/lost.cu" .
nvcc -cubin -arch=sm_80 lost.cu -o lost.cubin
touch complete
