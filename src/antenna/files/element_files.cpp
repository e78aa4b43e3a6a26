#include "antenna/files/element_files.hpp"

#include "antenna/files/element_formats.hpp"

namespace diatile::detail::antenna {

diatile::antenna::Element read_element_file(const std::string& path) {
  const io::InputFile file = io::open_input(path);
  std::vector<std::string> warnings;
  const ElementTables tables =
      parse_element_file(file, [&](const std::string& warning) { warnings.push_back(warning); });
  return diatile::antenna::Element::tabulated(tables, file.name, std::move(warnings));
}

}  // namespace diatile::detail::antenna
