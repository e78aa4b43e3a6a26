target_sources(diatile PRIVATE stub.cpp)
