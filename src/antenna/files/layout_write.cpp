#include "antenna/files/layout_write.hpp"

#include <algorithm>
#include <array>

#include "antenna/vectors.hpp"
#include "io/elements.hpp"
#include "io/formats.hpp"

namespace diatile::detail::antenna {
namespace {

bool is_delimited_format(io::Format format) {
  return format != io::Format::npy && format != io::Format::matrix_market;
}

ConstView rows_of_three(const std::vector<Vector3>& vectors) {
  static_assert(sizeof(Vector3) == 3 * sizeof(double));
  return matrix_view(Device::cpu(), vectors.front().data(), std::ssize(vectors), 3);
}

void check_layout_can_be_read_back(const std::string& name, const Layout& layout) {
  if (layout.positions.empty()) fail("{}: the layout has no elements", name);
  if (const auto entry = io::find_non_finite(rows_of_three(layout.positions))) {
    fail("{}: positions must be finite, but {}", name, *entry);
  }
  if (!layout.orientations.empty() && layout.orientations.size() != layout.positions.size()) {
    fail("{}: the layout has {}, but {}", name,
         io::counted(std::ssize(layout.positions), "position"),
         io::counted(std::ssize(layout.orientations), "orientation"));
  }
}

char layout_separator(const io::Destination& destination) {
  if (destination.format() == io::Format::tsv) return '\t';
  return io::format_of_name(destination.path().name()) == io::Format::text ? ' ' : ',';
}

void write_layout_text(io::OutputFile& file, const Layout& layout, char separator) {
  const bool has_x_axes = std::ranges::any_of(
      layout.orientations, [](const Orientation& axes) { return axes.x_axis != Vector3{}; });
  const Index width = has_x_axes ? 9 : layout.orientations.empty() ? 3 : 6;
  std::string header = has_x_axes   ? "x,y,z,nx,ny,nz,px,py,pz"
                       : width == 6 ? "x,y,z,nx,ny,nz"
                                    : "x,y,z";
  std::ranges::replace(header, ',', separator);
  // Programs that read numbers between spaces expect comments, not headers.
  file.write(fmt::format("{}{}\n", separator == ' ' ? "# " : "", header));
  if (width == 3) {
    io::write_delimited(file, rows_of_three(layout.positions), separator);
    return;
  }
  for (std::size_t i = 0; i < layout.positions.size(); ++i) {
    std::array<double, 9> row{};
    std::ranges::copy(layout.positions[i], row.begin());
    std::ranges::copy(layout.orientations[i].normal, row.begin() + 3);
    std::ranges::copy(layout.orientations[i].x_axis, row.begin() + 6);
    io::write_delimited(file, matrix_view(Device::cpu(), row.data(), 1, width), separator);
  }
}

}  // namespace

void check_layout_destination(const io::Destination& destination, bool oriented) {
  if (!oriented || is_delimited_format(destination.format())) return;
  fail(
      "{}: this format has no column names, so it cannot keep the elements' orientations; use "
      ".csv, .tsv or .txt",
      destination.path().name());
}

void write_layout(const io::Destination& destination, const Layout& layout) {
  check_layout_destination(destination, !layout.orientations.empty());
  check_layout_can_be_read_back(destination.path().name(), layout);
  if (!is_delimited_format(destination.format())) {
    destination.save(rows_of_three(layout.positions));
    return;
  }
  io::OutputFile file(destination.path());
  write_layout_text(file, layout, layout_separator(destination));
  file.close();
  io::OutputFile::commit(std::array{&file});
}

}  // namespace diatile::detail::antenna

void diatile::antenna::save_layout(const std::string& path, const Layout& layout) {
  detail::antenna::write_layout(io::Destination(path), layout);
}
