find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)
add_subdirectory(library)
if(DIATILE_BUILD_PROGRAMS)
  add_subdirectory(inspect)
  add_subdirectory(programs)
endif()
