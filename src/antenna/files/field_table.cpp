// A θ-φ table: which of its columns make the field, and the samples that they give.
#include <algorithm>
#include <array>
#include <map>

#include "antenna/files/element_formats.hpp"
#include "antenna/files/field_rows.hpp"
#include "antenna/files/polarisation.hpp"

namespace diatile::detail::antenna {
namespace {

using FieldValues = std::vector<std::complex<double>>;

struct ComponentValues {
  FieldValues values;  // Empty if the table lacks the component.
  bool has_phase = false;
};

// The field of every row.
struct TableField {
  std::optional<FieldBasis> basis;  // None if it has no polarisation.
  FieldValues first, second;
};

class FieldTable {
 public:
  FieldTable(const io::InputFile& text, const io::Warn& warn)
      : text_(text), warn_(warn), rows_(read_field_rows(text, warn)) {}

  [[nodiscard]] ElementTables tables() const {
    const TableField field = chosen_field();
    const std::vector<double> thetas = angles(FieldRole::theta);
    const std::vector<double> phis = angles(FieldRole::phi);
    for (const FieldColumn& column : rows_.columns) {
      if (column.role != FieldRole::unknown) continue;
      warn("column {} is not understood, and is left out", io::excerpt(column.name));
    }
    const bool is_two_sided = phis.empty() && std::ranges::max(thetas) > 0;
    const auto is_far_side = [&](double theta) {
      return is_two_sided && (theta < 0 || theta > 180.001);
    };
    if (std::ranges::any_of(thetas, is_far_side)) {
      warn("with no phi column the field is symmetric about z, so only θ from 0 to 180° is used");
    }

    ElementTables tables;
    for (const auto& [frequency, rows] : rows_by_frequency()) {
      ElementTable& table = tables.emplace_back();
      table.is_polarised = field.basis.has_value();
      if (frequency > 0) table.frequency_hz = frequency;
      const auto add = [&](std::size_t row, double phi) {
        table.samples.push_back(sample_in_basis(field.basis.value_or(FieldBasis::spherical),
                                                {thetas[row], phi}, field.first[row],
                                                field.second[row]));
      };
      for (const std::size_t row : without_repeats(rows, thetas, phis, field)) {
        if (!phis.empty()) {
          add(row, phis[row]);
        } else if (!is_far_side(thetas[row])) {
          for (int phi = 0; phi < 360; phi += 5) add(row, phi);
        }
      }
    }
    return tables;
  }

 private:
  template <class... Args>
  void warn(fmt::format_string<Args...> message, Args&&... args) const {
    warn_(fmt::format("{}:{}: {}", text_.name, rows_.header_line,
                      fmt::format(message, std::forward<Args>(args)...)));
  }

  [[nodiscard]] std::string name_of(std::size_t column) const {
    return io::excerpt(rows_.columns[column].name);
  }

  [[nodiscard]] std::optional<std::size_t> find(FieldRole role,
                                                FieldComponent component = {}) const {
    std::optional<std::size_t> found;
    for (std::size_t i = 0; i < rows_.columns.size(); ++i) {
      const FieldColumn& column = rows_.columns[i];
      if (column.role != role || (column.holds_field() && column.component != component)) continue;
      if (found) {
        io::fail_at(text_.name, rows_.header_line, "columns {} and {} mean the same; keep one",
                    name_of(*found), name_of(i));
      }
      found = i;
    }
    return found;
  }

  // Radians that are not named so would be read as a tiny range of degrees.
  void check_degrees(std::size_t column) const {
    double largest = 0;
    bool is_whole = true;
    for (const std::complex<double> value : rows_.values[column]) {
      largest = std::max(largest, std::abs(value.real()));
      is_whole = is_whole && value.real() == std::floor(value.real());
    }
    if (rows_.columns[column].has_unit || is_whole || largest > 6.3) return;
    warn("column {} is read as degrees, though it stays within 2π; add deg or rad to its name",
         name_of(column));
  }

  [[nodiscard]] std::vector<double> angles(FieldRole role) const {
    const std::optional<std::size_t> column = find(role);
    if (!column) return {};
    check_degrees(*column);
    std::vector<double> angles;
    for (const std::complex<double> value : rows_.values[*column]) {
      if (std::abs(value.real()) > (role == FieldRole::theta ? 360.001 : 720)) {
        io::fail_at(text_.name, rows_.lines[angles.size()], "column {} is out of range at {}°",
                    name_of(*column), value.real());
      }
      angles.push_back(value.real());
    }
    return angles;
  }

  // CST's Abs(Theta) is a power if the total beside it is one.
  [[nodiscard]] bool is_power(const FieldColumn& column) const {
    if (column.is_power || column.is_field) return column.is_power;
    return column.name.starts_with("Abs(") &&
           std::ranges::any_of(rows_.columns, &FieldColumn::is_power);
  }

  [[nodiscard]] FieldValues magnitudes(std::size_t place) const {
    const FieldColumn& column = rows_.columns[place];
    const bool is_squared = is_power(column);
    FieldValues values;
    for (const std::complex<double> cell : rows_.values[place]) {
      const double x = cell.real();
      if (column.is_db ? x > 1000 : x < 0) {
        io::fail_at(
            text_.name, rows_.lines[values.size()], "column {} holds {}, which is {}",
            name_of(place), x,
            column.is_db ? "too large for dB" : "negative; if it is in dB, add dB to its name");
      }
      values.emplace_back(column.is_db ? std::pow(10, x / 20) : is_squared ? std::sqrt(x) : x);
    }
    if (column.is_power && !column.is_db && !column.has_unit) {
      warn("column {} is read as a ratio of powers; add dB or linear to its name", name_of(place));
    }
    return values;
  }

  [[nodiscard]] ComponentValues component(FieldComponent which) const {
    const auto real = find(FieldRole::real, which);
    const auto imaginary = find(FieldRole::imaginary, which);
    if (real && imaginary) {
      FieldValues values = rows_.values[*real];
      for (std::size_t row = 0; row < values.size(); ++row) {
        values[row].imag(rows_.values[*imaginary][row].real());
      }
      return {values, true};
    }
    const auto value = find(FieldRole::value, which);
    const auto magnitude = value ? std::nullopt : find(FieldRole::magnitude, which);
    const auto phase = find(FieldRole::phase, which);
    const auto lone = real                 ? real
                      : imaginary          ? imaginary
                      : value || magnitude ? std::nullopt
                                           : phase;
    if (lone) {
      io::fail_at(text_.name, rows_.header_line, "column {} has no {} to go with it",
                  name_of(*lone),
                  real        ? "imaginary part"
                  : imaginary ? "real part"
                              : "magnitude");
    }
    if (!value && !magnitude) return {};

    FieldValues values = value ? rows_.values[*value] : magnitudes(magnitude.value_or(0));
    if (phase) {
      check_degrees(*phase);
      for (std::size_t row = 0; row < values.size(); ++row) {
        values[row] *= std::polar(1.0, rows_.values[*phase][row].real() * degree);
      }
    }
    return {values, value || phase};
  }

  [[nodiscard]] TableField chosen_field() const {
    struct Pair {
      FieldBasis basis;
      FieldComponent first, second;
    };
    constexpr std::array<Pair, 3> pairs{
        {{FieldBasis::spherical, FieldComponent::theta, FieldComponent::phi},
         {FieldBasis::ludwig3, FieldComponent::co, FieldComponent::cross},
         {FieldBasis::circular, FieldComponent::right, FieldComponent::left}}};
    const std::size_t count = rows_.lines.size();
    for (const Pair& pair : pairs) {
      std::array parts{component(pair.first), component(pair.second)};
      if (parts[0].values.empty() && parts[1].values.empty()) continue;
      if (parts[0].values.empty() || parts[1].values.empty()) {
        warn("the table has only one of a pair of components, so the other is taken as zero");
      }
      const bool lacks_phase = std::ranges::any_of(
          parts, [](const auto& part) { return !part.values.empty() && !part.has_phase; });
      for (ComponentValues& part : parts) part.values.resize(count);
      TableField field{pair.basis, std::move(parts[0].values), std::move(parts[1].values)};
      if (!lacks_phase) return field;
      if (pair.basis != FieldBasis::spherical) {
        warn("a component has no phase, so that is taken as zero");
        return field;
      }
      // With phases of zero, Eθ and Eφ would not meet at the poles.
      warn("Eθ and Eφ have no phases, so only their total is used, with no polarisation");
      for (std::size_t row = 0; row < count; ++row) {
        field.first[row] = std::hypot(std::abs(field.first[row]), std::abs(field.second[row]));
      }
      return {std::nullopt, std::move(field.first), FieldValues(count)};
    }
    FieldValues total = component(FieldComponent::total).values;
    if (total.empty()) {
      io::fail_at(text_.name, rows_.header_line,
                  "no column is named as a field; use names such as etheta_re, ephi_im, co_db, "
                  "cross_phase, field or gain_db");
    }
    return {std::nullopt, std::move(total), FieldValues(count)};
  }

  // The frequency is 0 if the table does not give it.
  [[nodiscard]] std::map<double, std::vector<std::size_t>> rows_by_frequency() const {
    const std::optional<std::size_t> column = find(FieldRole::frequency);
    std::map<double, std::vector<std::size_t>> groups;
    for (std::size_t row = 0; row < rows_.lines.size(); ++row) {
      const double frequency = column ? rows_.values[*column][row].real() : 0;
      if (column && frequency <= 0) {
        io::fail_at(text_.name, rows_.lines[row], "the frequency must be positive");
      }
      groups[frequency].push_back(row);
    }
    if (!column || rows_.columns[*column].has_unit) return groups;
    if (groups.size() == 1) return {{0, groups.begin()->second}};
    io::fail_at(text_.name, rows_.header_line, "add Hz, kHz, MHz or GHz to the name of column {}",
                name_of(*column));
  }

  [[nodiscard]] std::vector<std::size_t> without_repeats(const std::vector<std::size_t>& rows,
                                                         const std::vector<double>& thetas,
                                                         const std::vector<double>& phis,
                                                         const TableField& field) const {
    std::map<std::pair<double, double>, std::size_t> seen;
    std::vector<std::size_t> kept;
    for (const std::size_t row : rows) {
      const auto [entry, is_new] =
          seen.try_emplace({thetas[row], phis.empty() ? 0 : phis[row]}, row);
      const std::size_t earlier = entry->second;
      if (is_new) kept.push_back(row);
      if (field.first[row] == field.first[earlier] && field.second[row] == field.second[earlier]) {
        continue;
      }
      io::fail_at(text_.name, rows_.lines[row],
                  "line {} has this direction too, with another value; name the column that tells "
                  "them apart {}, or keep one pattern",
                  rows_.lines[earlier], phis.empty() ? "phi" : "frequency_hz");
    }
    return kept;
  }

  const io::InputFile& text_;
  const io::Warn& warn_;
  FieldRows rows_;
};

}  // namespace

ElementTables parse_field_table(const io::InputFile& text, const io::Warn& warn) {
  return FieldTable(text, warn).tables();
}

}  // namespace diatile::detail::antenna
