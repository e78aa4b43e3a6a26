target_sources(diatile PRIVATE backend.cpp blas.cpp forks.cpp simd.cpp threads.cpp)
target_link_libraries(diatile PRIVATE ${CMAKE_DL_LIBS})
