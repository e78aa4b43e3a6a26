# Each peer of diatile-bench-mp and diatile-bench-lll is left out unless its folder is given.
set(DIATILE_CGBN_DIR "" CACHE PATH "For the benchmark: the folder that holds cgbn/cgbn.h")
set(DIATILE_FLINT_DIR "" CACHE PATH "For the benchmark: the prefix of FLINT 3")
set(DIATILE_FPLLL_DIR "" CACHE PATH "For the benchmark: the prefix of fplll")

# Sets `library` to the first of the further arguments that is there.
function(diatile_add_peer target source prefix)
  find_library(found NAMES ${ARGN} PATHS ${prefix} NO_DEFAULT_PATH NO_CACHE REQUIRED
               PATH_SUFFIXES lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE})
  target_sources(${target} PRIVATE ${source})
  # Last, since a prefix may hold headers of another GMP than the one that is linked.
  set_property(SOURCE ${source} PROPERTY COMPILE_OPTIONS -idirafter ${prefix}/include)
  set(library ${found} PARENT_SCOPE)
endfunction()

if(DIATILE_FLINT_DIR)
  diatile_add_peer(diatile-bench-mp mp_flint.cpp ${DIATILE_FLINT_DIR} flint)
  target_compile_definitions(diatile-bench-mp PRIVATE DIATILE_FLINT_LIBRARY="${library}")
  target_link_libraries(diatile-bench-mp PRIVATE ${CMAKE_DL_LIBS})
endif()
if(DIATILE_FPLLL_DIR)
  foreach(subject mp lll)
    set(program diatile-bench-${subject})
    diatile_add_peer(${program} ${subject}_fplll.cpp ${DIATILE_FPLLL_DIR} libfplll.a fplll)
    target_compile_definitions(${program} PRIVATE DIATILE_WITH_FPLLL)
    target_link_libraries(${program} PRIVATE ${library} diatile::mpfr diatile::gmp)
  endforeach()
endif()
if(DIATILE_CGBN_DIR AND DIATILE_HAS_CUDA)
  target_sources(diatile-bench-mp PRIVATE mp_cgbn.cu)
  target_include_directories(diatile-bench-mp SYSTEM PRIVATE ${DIATILE_CGBN_DIR})
  target_compile_definitions(diatile-bench-mp PRIVATE DIATILE_WITH_CGBN)
endif()
