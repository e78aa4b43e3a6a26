target_sources(diatile PRIVATE backend.cpp)
