# The extension, and beside it a copy of the package, so that build/python can go on PYTHONPATH.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(diatile_python NB_DOMAIN diatile NB_SUPPRESS_WARNINGS NOMINSIZE
  bindings/adapter.cpp bindings/arguments.cpp bindings/call.cpp bindings/contexts.cpp
  bindings/element.cpp bindings/fourier.cpp bindings/geometry.cpp bindings/ldl.cpp
  bindings/antenna_synthesis.cpp bindings/antenna_trials.cpp
  bindings/gso.cpp bindings/kernels.cpp bindings/lstsq.cpp bindings/packed.cpp bindings/values.cpp
  bindings/module.cpp bindings/movement.cpp bindings/operand.cpp bindings/products.cpp
  bindings/antenna_inputs.cpp bindings/antenna_results.cpp bindings/lll.cpp)
diatile_compile_together(diatile_python)
target_link_libraries(diatile_python PRIVATE diatile_internal)
# Nothing but the entry point is exported, so that no symbol of ours or of the CUDA runtime can be
# exchanged for one of another library in the process.
target_link_options(diatile_python PRIVATE LINKER:--exclude-libs,ALL)

set(package ${PROJECT_BINARY_DIR}/python/diatile)
# PyTorch's wheels bring a cuBLAS, and need that very one. dlopen looks here before the system's.
set(wheel_cublas "$ORIGIN/../nvidia/cu13/lib")
set_target_properties(diatile_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                      BUILD_RPATH ${wheel_cublas} INSTALL_RPATH ${wheel_cublas})

file(GLOB_RECURSE package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/diatile
     diatile/*.py diatile/*.pyi diatile/py.typed)
foreach(file ${package_files})
  add_custom_command(OUTPUT ${package}/${file} DEPENDS diatile/${file}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/diatile/${file} ${package}/${file})
  target_sources(diatile_python PRIVATE ${package}/${file})
endforeach()
