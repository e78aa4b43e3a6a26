target_sources(diatile PRIVATE
  convert.cpp elementwise.cpp grid.cpp ratios.cpp text.cpp cpu/modulo.cpp
  product/api.cpp product/cost.cpp product/multiply.cpp product/residues.cpp product/survey.cpp
  product/tables.cpp
  factor/factorisation.cpp factor/pivoted.cpp factor/scaling.cpp factor/triangular.cpp
  factor/verdict.cpp fit/data.cpp fit/least_squares.cpp)
if(DIATILE_HAS_CUDA)
  target_sources(diatile PRIVATE gpu/passes.cu)
  target_sources(diatile_hopper PRIVATE gpu/hopper/fused.cu)
else()
  target_sources(diatile PRIVATE gpu/stub.cpp)
endif()
