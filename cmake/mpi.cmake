# Sets DIATILE_HAS_MPI. Only the command's plugin, an example and a test link MPI.
set(DIATILE_HAS_MPI OFF)
if(NOT DIATILE_MPI OR NOT DIATILE_BUILD_PROGRAMS)
  return()
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3 QUIET COMPONENTS CXX)
string(TOUPPER ${DIATILE_MPI} mpi_choice)
if(MPI_CXX_FOUND)
  set(DIATILE_HAS_MPI ON)
elseif(mpi_choice STREQUAL AUTO)
  message(STATUS "MPI was not found, so diatile will refuse to run as several ranks")
else()
  message(FATAL_ERROR "DIATILE_MPI is ${DIATILE_MPI}, but MPI was not found. Install it with "
          "apt-get install libopenmpi-dev openmpi-bin, or name its mpicxx in MPI_CXX_COMPILER")
endif()
