target_sources(diatile PRIVATE
  cells.cpp columns.cpp decimal_marks.cpp delimited_read.cpp elements.cpp file_access.cpp
  input_file.cpp labels.cpp
  lines.cpp matrix_file.cpp matrix_market_header.cpp matrix_market_read.cpp
  npy.cpp number.cpp output_file.cpp save.cpp
  skipped_lines.cpp table_layout.cpp text_write.cpp
  mixed_table.cpp table_survey.cpp
  basis.cpp exact_entries.cpp exact_file.cpp fplll_read.cpp fplll_write.cpp fraction.cpp reading.cpp)
