# What the library itself links. Everything comes from the system.
find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(hwy REQUIRED)
set(BLA_VENDOR OpenBLAS)
find_package(BLAS REQUIRED)
