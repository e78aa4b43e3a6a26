# What `cmake --install` installs: the command, the headers, a shared library and its CMake package.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Being shared, it holds the CUDA runtime and names its own dependencies, so its users need neither
# the CUDA toolkit nor any other library's headers.
add_library(diatile_shared SHARED $<TARGET_OBJECTS:diatile>)
target_link_libraries(diatile_shared PRIVATE diatile)
target_include_directories(diatile_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(diatile_shared INTERFACE cxx_std_20)
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_link_options(diatile_shared PRIVATE LINKER:--version-script=${exports})
set_target_properties(diatile_shared PROPERTIES
  OUTPUT_NAME diatile EXPORT_NAME diatile LINKER_LANGUAGE CXX LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

install(TARGETS diatile_shared EXPORT diatile)
install(DIRECTORY include/diatile TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(DIATILE_BUILD_PROGRAMS)
  install(TARGETS diatile-cli)
endif()
if(DIATILE_HAS_MPI)
  install(TARGETS diatile-mpi DESTINATION ${CMAKE_INSTALL_LIBDIR}/diatile)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/diatile)
install(EXPORT diatile NAMESPACE diatile:: FILE diatileConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(diatileConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/diatileConfigVersion.cmake DESTINATION ${package_folder})
