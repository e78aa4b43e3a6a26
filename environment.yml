# Everything that a CPU build and its tests need. docs/install.md says how to add CUDA.
name: diatile
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc=14
  - gxx=14
  - cmake>=3.22
  - ninja
  - make
  - openblas=*=*openmp*
  - libhwy
  - fftw
  - gmp
  - mpfr
  - fmt
  - elfutils
  - zstd
  - lz4-c
  - zlib
  - cairo
  - font-ttf-dejavu-sans-mono  # Despite its name, it holds DejaVu Sans.
  - pugixml
  - cli11
  - nlohmann_json
  - openmpi
  - gtest
  - gmock
  - python>=3.10
