# tests/programs/test_ranks.py starts it under mpirun. Its name keeps it out of the bundle.
add_executable(mpi-team-tests team_test.cpp)
target_link_libraries(mpi-team-tests PRIVATE diatile_internal MPI::MPI_CXX GTest::gmock)
target_compile_options(mpi-team-tests PRIVATE -O0)
