# The compiler, its language level and warnings, and output folders.
find_program(DIATILE_ANY_COMPILER NAMES c++ g++ clang++ NO_CACHE)
if(DIATILE_ANY_COMPILER OR CMAKE_CXX_COMPILER OR DEFINED ENV{CXX})
  enable_language(CXX)
else()
  diatile_note_missing("a C++ compiler" g++ gxx)
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(DIATILE_CCACHE ccache)
  if(DIATILE_CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${DIATILE_CCACHE})
    set(CMAKE_CUDA_COMPILER_LAUNCHER ${DIATILE_CCACHE})
  endif()
  include(${CMAKE_CURRENT_LIST_DIR}/jobs.cmake)
endif()

# The build type is a parent project's to set, but the kernels are of no use unoptimised.
macro(diatile_optimise_by_default language)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    string(APPEND CMAKE_${language}_FLAGS " ${CMAKE_${language}_FLAGS_RELEASE}")
  endif()
endmacro()
diatile_optimise_by_default(CXX)

# Results and checks depend on NaN, infinity and the order of sums.
get_directory_property(inherited_options COMPILE_OPTIONS)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${inherited_options}"
   MATCHES "-Ofast|-math")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math>)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Installed files must still find libraries outside the loader's path, such as conda's.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-psabi>")
if(DIATILE_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()

# Headers take the compiler and the linter longer than most sources do, so this reads them once for
# several. Names in the sources' unnamed namespaces must then differ.
function(diatile_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
endfunction()

# The same for part of a target: each further argument is a regular expression, and the sources
# that it matches, relative to the current folder, become one unit. A later match wins. Stubs and
# sources with flags of their own stay apart.
function(diatile_compile_in_units target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  string(REPLACE "${CMAKE_CURRENT_SOURCE_DIR}/" "" sources "${sources}")
  list(FILTER sources EXCLUDE REGEX "stub\\.cpp$")
  set(unit 0)
  foreach(pattern ${ARGN})
    set(members ${sources})
    list(FILTER members INCLUDE REGEX "^(${pattern})\\.cpp$")
    set_property(SOURCE ${members} PROPERTY UNITY_GROUP ${unit})
    math(EXPR unit "${unit} + 1")
  endforeach()
endfunction()
