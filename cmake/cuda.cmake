# Decides whether the GPU back end is built (DIATILE_HAS_CUDA), and for which GPUs.
set(DIATILE_HAS_CUDA OFF)
if(DIATILE_CUDA)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(DIATILE_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin
                 PATHS /usr/local/cuda)
  elseif(CMAKE_CUDA_COMPILER)
    set(DIATILE_NVCC ${CMAKE_CUDA_COMPILER})
  else()
    set(DIATILE_NVCC $ENV{CUDACXX})
  endif()

  set(cuda_problem "nvcc was not found")
  if(DIATILE_NVCC)
    execute_process(COMMAND ${DIATILE_NVCC} --version OUTPUT_VARIABLE nvcc_banner ERROR_QUIET)
    if(nvcc_banner MATCHES "release ([0-9]+\\.[0-9]+)" AND CMAKE_MATCH_1 VERSION_GREATER_EQUAL 13)
      set(DIATILE_HAS_CUDA ON)
    else()
      set(cuda_problem "${DIATILE_NVCC} is older than CUDA 13")
    endif()
  endif()

  if(NOT DIATILE_HAS_CUDA AND NOT DIATILE_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "DIATILE_CUDA is ${DIATILE_CUDA}, but ${cuda_problem}")
  elseif(NOT DIATILE_HAS_CUDA)
    message(STATUS "diatile: ${cuda_problem}, so this build is CPU-only")
  endif()
endif()

if(DIATILE_HAS_CUDA)
  set(CMAKE_CUDA_COMPILER ${DIATILE_NVCC})
  # Machine code for Turing, Ampere and Ada, and Hopper; later GPUs compile the PTX.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 75 80-real 90-real)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  # CMake 3.25 rejects CUDA_STANDARD 20, so nvcc gets the flag directly.
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--expt-relaxed-constexpr;-Xcompiler=-Wall>")
endif()
