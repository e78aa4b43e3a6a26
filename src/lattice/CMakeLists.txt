target_sources(diatile PRIVATE error_bounds.cpp gso.cpp input.cpp rank.cpp)
