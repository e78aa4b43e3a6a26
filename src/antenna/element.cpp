#include <algorithm>
#include <filesystem>

#include "antenna/element_data.hpp"
#include "antenna/files/element_files.hpp"
#include "io/lines.hpp"
#include "io/messages.hpp"
#include "io/number.hpp"

namespace diatile::antenna {
namespace {

using namespace detail::antenna;
using detail::fail;

std::shared_ptr<const ElementData> closed_form(std::string name, const ElementShape& shape,
                                               double detail) {
  auto data = std::make_shared<ElementData>();
  data->name = std::move(name);
  Radiator& radiator = data->radiators.emplace_back();
  radiator.shape = shape;
  radiator.detail = detail;
  return data;
}

std::string dipole_name(const Vector3& axis) {
  for (int k = 0; k < 3; ++k) {
    if (axis[k] == 1) return fmt::format("dipole:{}", "xyz"[k]);
  }
  return fmt::format("dipole along ({:g}, {:g}, {:g})", axis[0], axis[1], axis[2]);
}

}  // namespace

Element::Element(std::shared_ptr<const ElementData> data) : data_(std::move(data)) {}

Element::Element() : Element(closed_form("isotropic", {}, 1)) {}

Element Element::cosine(double exponent) {
  constexpr double largest = 1e4;
  if (std::isnan(exponent) || exponent < 0 || exponent > largest) {
    fail("the exponent of a cosine element is {}, but must be from 0 to {}", exponent, largest);
  }
  return Element(
      closed_form(fmt::format("cos:{}", exponent),
                  {.kind = ElementShape::Kind::cosine, .is_front_only = true, .exponent = exponent},
                  1 + std::sqrt(exponent)));
}

Element Element::dipole(const Vector3& axis) {
  if (!std::isnormal(length(axis))) {
    fail("a dipole's axis is ({}, {}, {}), which is no direction", axis[0], axis[1], axis[2]);
  }
  return Element(closed_form(
      dipole_name(unit(axis)),
      {.kind = ElementShape::Kind::dipole, .is_polarised = true, .axis = unit(axis)}, 1.5));
}

Element Element::tabulated(const std::vector<ElementTable>& tables, std::string name,
                           std::vector<std::string> warnings) {
  if (tables.empty()) fail("{}: there is no table", name);
  auto data = std::make_shared<ElementData>();
  for (const ElementTable& table : tables) {
    if (table.is_polarised != tables[0].is_polarised) {
      fail("{}: some of its tables are polarised, and some are not", name);
    }
    if (table.frequency_hz && !(*table.frequency_hz > 0 && std::isfinite(*table.frequency_hz))) {
      fail("{}: a table's frequency is {} Hz, but must be positive", name, *table.frequency_hz);
    }
    const auto alike = std::ranges::count(tables, table.frequency_hz, &ElementTable::frequency_hz);
    if (tables.size() > 1 && (!table.frequency_hz || alike > 1)) {
      fail("{}: each of several tables needs a frequency of its own", name);
    }
    data->radiators.push_back(radiator_of(table, name, warnings));
  }
  data->name = std::move(name);
  data->warnings = std::move(warnings);
  return Element(std::move(data));
}

Element Element::named(const std::string& name) {
  const std::string lower = io::lowercase(name);
  if (lower == "isotropic") return {};
  if (lower == "dipole" || lower == "dipole:x") return dipole(along_x);
  if (lower == "dipole:y") return dipole(along_y);
  if (lower == "dipole:z") return dipole(along_z);
  if (std::string_view rest = lower; io::consume(rest, "cos:")) {
    if (const std::optional<double> exponent = io::parse_real(rest)) return cosine(*exponent);
  }
  std::error_code ignored;
  const bool is_like_path = name.find_first_of("./") != io::npos && name.find(':') == io::npos;
  if (name != "-" && !is_like_path && !std::filesystem::exists(name, ignored)) {
    fail("the element {} is no file, nor one of isotropic, cos:Q, dipole, dipole:y and dipole:z",
         io::excerpt(name));
  }
  return read_element_file(name);
}

const std::string& Element::name() const { return data_->name; }
bool Element::is_polarised() const { return data_->radiators[0].shape.is_polarised; }
const std::vector<std::string>& Element::warnings() const { return data_->warnings; }

}  // namespace diatile::antenna
