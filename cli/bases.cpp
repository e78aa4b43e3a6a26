#include "cli/bases.hpp"

namespace diatile::cli {

io::Bases open_bases(const std::string& path, bool is_gram, const io::BasisOptions& options,
                     Console& console) {
  console.start_reading(path);
  io::Bases bases = io::read_bases(path, console.warner(), options);
  for (Index basis = 0; is_gram && basis < bases.count(); ++basis) {
    const ConstView group = bases.groups[bases.places[basis].group];
    if (group.extent(-2) == group.extent(-1)) continue;
    io::fail("{}: it is {}×{}, but a Gram matrix is square{}", describe_basis(bases, basis),
             group.extent(-2), group.extent(-1), bases.advice);
  }
  return bases;
}

std::string describe_shape(const io::Bases& bases) {
  return bases.shape ? to_string(*bases.shape) : io::counted(bases.count(), "basis", "bases");
}

std::string describe_basis(const io::Bases& bases, Index basis) {
  return bases.is_batch() ? fmt::format("{}: matrix {}", bases.name, basis + 1) : bases.name;
}

std::string describe_reading(const io::Bases& bases) {
  return fmt::format("{}: {}; {}", bases.name, describe_shape(bases), bases.remark);
}

Extents shape_of_squares(Extents bases) {
  bases[bases.size() - 1] = bases[bases.size() - 2];
  return bases;
}

const Extents& common_shape(const io::Bases& bases, const std::string& output) {
  if (bases.shape) return *bases.shape;
  io::fail("{}: this format holds one array, but the matrices of {} differ in shape", output,
           bases.name);
}

}  // namespace diatile::cli
