# What a wheel holds besides the package's own Python files.
install(TARGETS diatile_python DESTINATION diatile)

if(DIATILE_BUILD_PROGRAMS)
  # Like the extension, the command finds a cuBLAS that pip has installed.
  set(site_packages lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
  set_property(TARGET diatile-cli APPEND PROPERTY
               INSTALL_RPATH "$ORIGIN/../${site_packages}/nvidia/cu13/lib")
  install(TARGETS diatile-cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
if(DIATILE_HAS_MPI)
  install(TARGETS diatile-mpi DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
