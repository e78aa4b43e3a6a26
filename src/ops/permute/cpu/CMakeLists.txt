target_sources(diatile PRIVATE grid.cpp in_place.cpp kernels.cpp plan.cpp route.cpp run.cpp)
set_property(SOURCE kernels.cpp TARGET_DIRECTORY diatile
             APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=off)
