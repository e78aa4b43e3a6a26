// A pattern with its axes and settings, as .npz or delimited text; see docs/patterns.md.
#include <charconv>
#include <nlohmann/json.hpp>

#include "antenna/files/npz.hpp"
#include "antenna/files/outputs.hpp"
#include "antenna/vectors.hpp"
#include "diatile/version.hpp"
#include "io/lines.hpp"
#include "io/matrix_file.hpp"

namespace diatile::detail::antenna {
namespace {

using PatternSettings = nlohmann::ordered_json;

// What goes between the columns of text, or nothing for .npz.
std::optional<char> pattern_separator(const io::OutputPath& path) {
  if (io::lowercase(path.name()).ends_with(".npz")) return std::nullopt;
  const std::optional<io::Format> format = io::format_of_name(path.name());
  if (format == io::Format::csv || (!format && path.is_stream())) return ',';
  if (format == io::Format::tsv) return '\t';
  if (format == io::Format::text) return ' ';
  fail("{}: the extension picks a pattern's format; use .npz, .csv, .tsv or .txt", path.name());
}

struct CoordinateNames {
  std::string_view both, first, second;
};

CoordinateNames saved_names(Coordinates coordinates) {
  if (coordinates == Coordinates::uv) return {"uv", "u", "v"};
  if (coordinates == Coordinates::theta_phi) return {"theta_phi", "theta_deg", "phi_deg"};
  return {"azimuth_elevation", "azimuth_deg", "elevation_deg"};
}

PatternSettings settings_of(const Pattern& pattern) {
  const Antenna& antenna = pattern.antenna;
  const AntennaOptions& options = antenna.options();
  const auto or_null = [](bool is_given, const auto& value) {
    return is_given ? PatternSettings(value) : PatternSettings();
  };
  PatternSettings settings;
  settings["format_version"] = 1;
  settings["diatile_version"] = version();
  settings["convention"] =
      "theta from +z, phi from +x toward +y, in degrees; R = sum of c*f(s)*exp(+2*pi*i*r.s), with "
      "r in wavelengths; steering by c = exp(-2*pi*i*r.s0)";
  settings["layout"] = antenna.layout().source;
  settings["elements"] = antenna.layout().positions.size();
  settings["wavelength"] = antenna.wavelength();
  const bool has_frequency = options.frequency_hz.has_value();
  settings["frequency_hz"] = or_null(has_frequency, options.frequency_hz.value_or(0));
  settings["speed"] = or_null(has_frequency, options.speed);
  settings["steer"] = nullptr;
  if (const std::optional<Angles> steer = antenna.steer()) {
    settings["steer"] = {{"theta_deg", steer->theta_deg}, {"phi_deg", steer->phi_deg}};
  }
  settings["design"] = or_null(options.design.has_value(), options.design.value_or(0));
  settings["taper"] = or_null(!options.taper.empty(), options.taper);
  settings["phase_bits"] = options.phase_bits;
  settings["element"] = options.element.name();
  settings["coordinates"] = saved_names(pattern.sampling.coordinates).both;
  settings["tolerance"] = pattern.options.tolerance;
  settings["co_polar_deg"] = pattern.options.co_polar_deg;
  return settings;
}

// ASCII on one line, even for a file name that is not UTF-8.
std::string as_ascii(const PatternSettings& value) {
  return value.dump(-1, ' ', true, PatternSettings::error_handler_t::replace);
}

// A Pattern is a plain struct, so its parts may have been changed.
Extents checked_shape(const Pattern& pattern) {
  const Index first = std::ssize(pattern.sampling.first);
  const Index second = std::ssize(pattern.sampling.second);
  const bool is_list = pattern.sampling.is_list;
  const Index count = is_list ? first : first * second;
  if ((is_list && first != second) || std::ssize(pattern.field) != count ||
      (!pattern.cross.empty() && std::ssize(pattern.cross) != count)) {
    fail(
        "save_pattern: {} values and {} cross-polar ones do not fit a {} with {} and {} "
        "coordinates",
        pattern.field.size(), pattern.cross.size(), is_list ? "list" : "grid", first, second);
  }
  return is_list ? Extents{count} : Extents{first, second};
}

void write_pattern_npz(io::OutputFile& file, const Pattern& pattern, const Extents& shape) {
  const Device host = Device::cpu();
  NpzWriter npz(file);
  const auto add_vector = [&](std::string_view name, const auto& values) {
    npz.add(name, vector_view(host, values.data(), std::ssize(values)));
  };
  const auto add_vectors = [&](std::string_view name, const std::vector<Vector3>& vectors) {
    npz.add(name, {host, vectors.data(), f64, {std::ssize(vectors), 3}});
  };
  const CoordinateNames names = saved_names(pattern.sampling.coordinates);
  add_vector(names.first, pattern.sampling.first);
  add_vector(names.second, pattern.sampling.second);
  npz.add(pattern.cross.empty() ? "pattern" : "co", {host, pattern.field.data(), c128, shape});
  if (!pattern.cross.empty()) npz.add("cross", {host, pattern.cross.data(), c128, shape});

  const Layout& layout = pattern.antenna.layout();
  add_vectors("positions", layout.positions);
  add_vector("weights", pattern.antenna.weights());
  if (!layout.orientations.empty()) {
    std::vector<Vector3> normals, x_axes;
    for (const Orientation& orientation : layout.orientations) {
      normals.push_back(orientation.normal);
      x_axes.push_back(orientation.x_axis);
    }
    add_vectors("normals", normals);
    add_vectors("x_axes", x_axes);
  }
  npz.add_ascii("settings", as_ascii(settings_of(pattern)));
  npz.finish();
}

// The fewest digits that read back exactly.
void append_pattern_cell(std::string& row, double value, char after) {
  if (std::isnan(value)) value = std::abs(value);  // Other programs do not read "-nan".
  std::array<char, 32> text{};
  row.append(text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr);
  row += after;
}

// A spreadsheet cuts a comment into cells too, so no text in it may put a formula after a
// separator.
std::string without_formulas(std::string_view json) {
  std::string safe;
  bool in_text = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    const std::string_view next = io::trimmed(json.substr(at + 1));
    const bool opens_formula = in_text && (c == ',' || c == ';') && next.find_first_of("=+-@") == 0;
    safe += opens_formula ? fmt::format("\\u{:04x}", static_cast<int>(c)) : std::string(1, c);
    if (c == '\\') safe += json[++at];
    if (c == '"') in_text = !in_text;
  }
  return safe;
}

void write_pattern_text(io::OutputFile& file, const Pattern& pattern, char separator) {
  const PatternSettings settings = settings_of(pattern);
  for (const auto& item : settings.items()) {
    file.write(fmt::format("# {}: {}\n", item.key(), without_formulas(as_ascii(item.value()))));
  }
  const Sampling& sampling = pattern.sampling;
  const CoordinateNames names = saved_names(sampling.coordinates);
  const bool is_polarised = !pattern.cross.empty();
  std::string row = fmt::format("{},{},{},db\n", names.first, names.second,
                                is_polarised ? "co_re,co_im,cross_re,cross_im" : "re,im");
  std::ranges::replace(row, ',', separator);
  file.write(row);

  const std::size_t width = sampling.second.size();
  for (std::size_t i = 0; i < pattern.field.size(); ++i) {
    row.clear();
    append_pattern_cell(row, sampling.first[sampling.is_list ? i : i / width], separator);
    append_pattern_cell(row, sampling.second[i % width], separator);
    append_pattern_cell(row, pattern.field[i].real(), separator);
    append_pattern_cell(row, pattern.field[i].imag(), separator);
    double magnitude = std::abs(pattern.field[i]);
    if (is_polarised) {
      append_pattern_cell(row, pattern.cross[i].real(), separator);
      append_pattern_cell(row, pattern.cross[i].imag(), separator);
      magnitude = std::hypot(magnitude, std::abs(pattern.cross[i]));
    }
    append_pattern_cell(row, 20 * std::log10(magnitude), '\n');
    file.write(row);
  }
}

}  // namespace

void check_pattern_path(const io::OutputPath& path) { pattern_separator(path); }

void write_pattern(io::OutputFile& file, const io::OutputPath& path, const Pattern& pattern) {
  const Extents shape = checked_shape(pattern);
  if (const std::optional<char> separator = pattern_separator(path)) {
    write_pattern_text(file, pattern, *separator);
  } else {
    write_pattern_npz(file, pattern, shape);
  }
}

}  // namespace diatile::detail::antenna

namespace diatile::antenna {

void save_pattern(const std::string& path, const Pattern& pattern) {
  const io::OutputPath where(path);
  detail::antenna::check_pattern_path(where);
  io::OutputFile file(where);
  detail::antenna::write_pattern(file, where, pattern);
  file.close();
  io::OutputFile::commit(std::array{&file});
}

}  // namespace diatile::antenna
