add_executable(example-gram-cpu gram_cpu.cpp)
target_link_libraries(example-gram-cpu PRIVATE diatile::diatile)
add_test(NAME example.GramOnCpu COMMAND example-gram-cpu)

add_executable(example-transpose-cpu transpose_cpu.cpp)
target_link_libraries(example-transpose-cpu PRIVATE diatile::diatile)
add_test(NAME example.TransposeOnCpu COMMAND example-transpose-cpu)

add_executable(example-antenna-array antenna_array.cpp)
target_link_libraries(example-antenna-array PRIVATE diatile::diatile)
add_test(NAME example.AntennaArray COMMAND example-antenna-array)

add_executable(example-synthesis synthesis.cpp)
target_link_libraries(example-synthesis PRIVATE diatile::diatile)
add_test(NAME example.Synthesis COMMAND example-synthesis)

add_executable(example-saddle-point saddle_point.cpp)
target_link_libraries(example-saddle-point PRIVATE diatile::diatile)
add_test(NAME example.SaddlePoint COMMAND example-saddle-point)

add_executable(example-gram-schmidt gram_schmidt.cpp)
target_link_libraries(example-gram-schmidt PRIVATE diatile::diatile)
add_test(NAME example.GramSchmidt COMMAND example-gram-schmidt)

add_executable(example-lll lll.cpp)
target_link_libraries(example-lll PRIVATE diatile::diatile)
add_test(NAME example.Lll COMMAND example-lll)

if(DIATILE_HAS_MPI)
  # tests/programs/test_ranks.py starts it under mpirun. Its name keeps it out of the bundle.
  add_executable(mpi-example-sweep mpi_sweep.cpp)
  target_link_libraries(mpi-example-sweep PRIVATE diatile::diatile MPI::MPI_CXX)
endif()

if(TARGET diatile_python)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME example.SmallRoot
           COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/small_root.py)
  add_test(NAME example.IntegerRelation
           COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/integer_relation.py)
  set_property(TEST example.SmallRoot example.IntegerRelation
               PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

if(DIATILE_HAS_CUDA)
  add_executable(example-adb-cuda adb_cuda.cpp)
  # With the library that is installed, it tests two copies of the CUDA runtime in one process.
  target_link_libraries(example-adb-cuda PRIVATE CUDA::cudart_static
                        $<IF:$<TARGET_EXISTS:diatile_shared>,diatile_shared,diatile::diatile>)
  add_test(NAME example.AdbOnGpu COMMAND example-adb-cuda)
  set_property(TEST example.AdbOnGpu PROPERTY SKIP_RETURN_CODE 77)

  add_executable(example-near-field near_field.cu)
  target_link_libraries(example-near-field PRIVATE
                        $<IF:$<TARGET_EXISTS:diatile_shared>,diatile_shared,diatile::diatile>)
  add_test(NAME example.NearField COMMAND example-near-field)

  add_executable(example-wide-numbers wide_numbers.cu)
  target_link_libraries(example-wide-numbers PRIVATE
                        $<IF:$<TARGET_EXISTS:diatile_shared>,diatile_shared,diatile::diatile>)
  add_test(NAME example.WideNumbers COMMAND example-wide-numbers)

  # It is not linked to the library, which the headers must not need.
  add_executable(example-tiled-kernel tiled_kernel.cu)
  target_include_directories(example-tiled-kernel PRIVATE ${PROJECT_SOURCE_DIR}/include)
  add_test(NAME example.TiledKernelOnGpu COMMAND example-tiled-kernel)
  set_property(TEST example.TiledKernelOnGpu PROPERTY SKIP_RETURN_CODE 77)
endif()
