#include "antenna/files/layout_write.hpp"

#include <algorithm>
#include <array>

#include "antenna/vectors.hpp"
#include "io/elements.hpp"
#include "io/formats.hpp"

namespace diatile::detail::antenna {
namespace {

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

void write_layout_text(io::OutputFile& file, const Layout& layout, const ExtraColumns& extra,
                       char separator) {
  const bool has_x_axes = std::ranges::any_of(
      layout.orientations, [](const Orientation& axes) { return axes.x_axis != Vector3{}; });
  const Index width = has_x_axes ? 9 : layout.orientations.empty() ? 3 : 6;
  std::string header = has_x_axes   ? "x,y,z,nx,ny,nz,px,py,pz"
                       : width == 6 ? "x,y,z,nx,ny,nz"
                                    : "x,y,z";
  for (const ExtraColumn& column : extra) header += "," + column.name;
  std::ranges::replace(header, ',', separator);
  // Programs that read numbers between spaces expect comments, not headers.
  file.write(fmt::format("{}{}\n", separator == ' ' ? "# " : "", header));
  if (width == 3 && extra.empty()) {
    io::write_delimited(file, rows_of_three(layout.positions), separator);
    return;
  }
  std::vector<double> row(width + extra.size());
  for (std::size_t i = 0; i < layout.positions.size(); ++i) {
    auto next = std::ranges::copy(layout.positions[i], row.begin()).out;
    if (width > 3) next = std::ranges::copy(layout.orientations[i].normal, next).out;
    if (width > 6) next = std::ranges::copy(layout.orientations[i].x_axis, next).out;
    for (const ExtraColumn& column : extra) *next++ = column.values[i];
    io::write_delimited(file, matrix_view(Device::cpu(), row.data(), 1, std::ssize(row)),
                        separator);
  }
}

}  // namespace

bool is_delimited_format(io::Format format) {
  return format != io::Format::npy && format != io::Format::matrix_market;
}

void check_layout_destination(const io::Destination& destination, bool oriented) {
  if (!oriented || is_delimited_format(destination.format())) return;
  fail(
      "{}: this format has no column names, so it cannot keep the elements' orientations; use "
      ".csv, .tsv or .txt",
      destination.path().name());
}

void write_layout(const io::Destination& destination, const Layout& layout,
                  const ExtraColumns& extra) {
  check_layout_destination(destination, !layout.orientations.empty());
  check_layout_can_be_read_back(destination.path().name(), layout);
  if (!is_delimited_format(destination.format())) {
    destination.save(rows_of_three(layout.positions));
    return;
  }
  io::OutputFile file(destination.path());
  write_layout_text(file, layout, extra, layout_separator(destination));
  file.close();
  io::OutputFile::commit(std::array{&file});
}

}  // namespace diatile::detail::antenna

void diatile::antenna::save_layout(const std::string& path, const Layout& layout) {
  detail::antenna::write_layout(io::Destination(path), layout);
}
