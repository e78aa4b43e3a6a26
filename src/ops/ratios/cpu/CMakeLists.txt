target_sources(diatile PRIVATE run.cpp)
