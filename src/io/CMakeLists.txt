# input_file.cpp is part of the library, which reads binaries with it.
add_library(diatile_io STATIC
  cells.cpp columns.cpp decimal_marks.cpp delimited_read.cpp elements.cpp labels.cpp
  lines.cpp matrix_file.cpp matrix_market_read.cpp npy.cpp number.cpp output_file.cpp save.cpp
  skipped_lines.cpp table_layout.cpp text_write.cpp)
target_link_libraries(diatile_io PUBLIC diatile_internal)
diatile_compile_in_units(diatile_io ".*")
