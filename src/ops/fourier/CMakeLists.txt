target_sources(diatile PRIVATE api.cpp costs.cpp direct.cpp layers.cpp polynomial.cpp separable.cpp
               transform.cpp nufft/design.cpp nufft/estimate.cpp nufft/nufft.cpp
               nufft/window.cpp)
