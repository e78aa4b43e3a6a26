# Double-double sums depend on each product being rounded.
set(unfused cpu/run.cpp decimals.cpp fit.cpp model.cpp normal_equations.cpp refinement.cpp
            sweeps.cpp)
target_sources(diatile PRIVATE api.cpp rows.cpp ${unfused})
set_property(SOURCE ${unfused} TARGET_DIRECTORY diatile
             APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=off)
if(DIATILE_HAS_CUDA)
  target_sources(diatile PRIVATE gpu/run.cu)
else()
  target_sources(diatile PRIVATE gpu/stub.cpp)
endif()
