target_sources(diatile PRIVATE divide.cpp run.cpp)
set_property(SOURCE divide.cpp run.cpp TARGET_DIRECTORY diatile
             APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=off)
