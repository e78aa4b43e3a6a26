target_sources(diatile PRIVATE factor.cpp)
