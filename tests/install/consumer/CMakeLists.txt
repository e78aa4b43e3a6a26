# A user's project, which knows nothing of CUDA. It takes diatile from a copy of the sources in the
# folder diatile/, if there is one, and otherwise from an installation.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

add_executable(my_program main.cpp products.cpp)
if(EXISTS ${PROJECT_SOURCE_DIR}/diatile)
  add_subdirectory(diatile)
  target_link_libraries(my_program PRIVATE diatile::diatile)
else()
  find_package(diatile REQUIRED)
  target_link_libraries(my_program PRIVATE diatile::diatile)
endif()

add_library(my_library SHARED products.cpp)
target_link_libraries(my_library PRIVATE diatile::diatile)
target_link_options(my_library PRIVATE LINKER:--no-undefined)
add_executable(through_my_library main.cpp)
target_link_libraries(through_my_library PRIVATE my_library)
