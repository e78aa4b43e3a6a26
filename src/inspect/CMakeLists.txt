target_sources(diatile PRIVATE
  api.cpp arch.cpp archive.cpp catalogue.cpp containers.cpp cubin.cpp demangle.cpp
  elf_file.cpp fatbin.cpp fit.cpp missing.cpp names.cpp ptx.cpp report.cpp source_scan.cpp
  source_tokens.cpp)
