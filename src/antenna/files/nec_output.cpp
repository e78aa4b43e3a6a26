// The listing that NEC-2 prints, in the spellings of the Fortran original, 4nec2 and nec2c.
#include <algorithm>
#include <map>
#include <set>

#include "antenna/files/element_formats.hpp"
#include "antenna/files/solver_rows.hpp"
#include "antenna/vectors.hpp"

namespace diatile::detail::antenna {
namespace {

// The words of a line such as "- - - FREQUENCY - - -", or nothing.
std::string_view nec_heading(std::string_view line) {
  line = io::trimmed(line);
  const std::size_t first = line.find_first_not_of("- ");
  if (!line.starts_with('-') || !line.ends_with('-') || first == io::npos) return {};
  return line.substr(first, line.find_last_not_of("- ") + 1 - first);
}

// The number that follows `label` and its = or :.
std::optional<double> nec_labelled(std::string_view line, std::string_view label) {
  const std::size_t at = line.find(label);
  if (at == io::npos) return std::nullopt;
  line.remove_prefix(std::min(line.find_first_not_of(" \t=:", at + label.size()), line.size()));
  const auto numbers = numbers_in_row(line.substr(0, line.find_first_of(" \tM")));
  if (!numbers || numbers->size() != 1 || !std::isfinite(numbers->front())) return std::nullopt;
  return numbers->front();
}

bool is_nec_row(std::string_view line) {
  line = io::trimmed(line);
  io::consume(line, "-");
  // A lone 1 is Fortran's new page.
  return line.size() > 1 && io::is_digit(line[line[0] == '.' ? 1 : 0]);
}

// What one RP card printed at one frequency.
struct NecPattern {
  ElementTable table;
  Index line = 0;
  Index solution = 0;  // Patterns that share it come from the same currents.
  bool is_directive = false;
};

struct NecRow {
  Index line = 0;
  double gain_db = 0;
  ElementSample sample;

  [[nodiscard]] bool is_zero() const { return gain_db < -999; }
  [[nodiscard]] double excess_db() const {
    return 20 * std::log10(std::hypot(std::abs(sample.e_theta), std::abs(sample.e_phi))) - gain_db;
  }
};

NecRow nec_row(const io::InputFile& text, const io::Line& line) {
  std::string numbers(line.text);
  for (const std::string_view sense : {"LINEAR", "RIGHT", "LEFT"}) {
    const std::size_t at = numbers.find(sense);
    if (at != io::npos) std::fill_n(&numbers[at], sense.size(), ' ');
  }
  const std::vector<double> n = required_numbers(text, {numbers, line.number}, 11,
                                                 "the angles, gains, polarisation and fields");
  const auto phasor = [&](std::size_t i) { return n[i] * std::polar(1.0, n[i + 1] * degree); };
  return {line.number, n[4], {{n[0], n[1]}, phasor(7), phasor(9)}};
}

// The fields have more digits than the gains, so one factor scales them all.
std::vector<ElementSample> scaled_to_gain(const io::InputFile& text,
                                          const std::vector<NecRow>& rows, double range_phase_deg) {
  std::vector<double> excesses;
  for (const NecRow& row : rows) {
    if (!row.is_zero()) excesses.push_back(row.excess_db());
  }
  std::ranges::sort(excesses);
  const double excess = excesses.empty() ? 0 : excesses[excesses.size() / 2];
  std::vector<ElementSample> samples;
  for (const NecRow& row : rows) {
    if (row.is_zero()) {
      samples.push_back({row.sample.at, 0, 0});
      continue;
    }
    if (!(std::abs(row.excess_db() - excess) < 0.1)) {
      io::fail_at(text.name, row.line,
                  "the total gain, {} dB, does not go with the fields; the row seems damaged",
                  row.gain_db);
    }
    const std::complex<double> factor =
        std::polar(std::pow(10, -excess / 20), -range_phase_deg * degree);
    samples.push_back({row.sample.at, factor * row.sample.e_theta, factor * row.sample.e_phi});
  }
  return samples;
}

// The directions of some samples, each counted once.
struct NecDirections {
  std::set<double> thetas, phis;
  std::set<std::pair<double, double>> pairs;

  bool add(const Angles& at) {
    thetas.insert(at.theta_deg);
    phis.insert(at.phi_deg);
    return pairs.emplace(at.theta_deg, at.phi_deg).second;
  }
  [[nodiscard]] bool is_grid() const { return thetas.size() * phis.size() == pairs.size(); }
};

// The largest pattern of one frequency, with those others that extend its grid.
ElementTable joined_patterns(const io::InputFile& text, const std::vector<NecPattern>& patterns,
                             const io::Warn& warn) {
  const NecPattern& largest = *std::ranges::max_element(
      patterns, {}, [](const NecPattern& pattern) { return pattern.table.samples.size(); });
  ElementTable table = largest.table;
  table.samples.clear();
  NecDirections directions;
  const auto join = [&](const NecPattern& pattern) {
    NecDirections wider = directions;
    std::vector<ElementSample> fresh;
    for (const ElementSample& sample : pattern.table.samples) {
      if (wider.add(sample.at)) fresh.push_back(sample);
    }
    if (!wider.is_grid()) return false;
    directions = std::move(wider);
    table.samples.insert(table.samples.end(), fresh.begin(), fresh.end());
    return true;
  };
  if (!join(largest)) {
    io::fail_at(text.name, largest.line, "this pattern lacks some rows of its grid of θ and φ");
  }
  for (const NecPattern& pattern : patterns) {
    if (&pattern == &largest) continue;
    const bool is_alike =
        pattern.solution == largest.solution && pattern.is_directive == largest.is_directive;
    if (is_alike && join(pattern)) continue;
    warn(fmt::format("{}:{}: this pattern is left out, since it {} the one on line {}", text.name,
                     pattern.line,
                     is_alike ? "does not make one grid with"
                              : "has the frequency, but not the run or the kind of gain, of",
                     largest.line));
  }
  return table;
}

class NecParser {
 public:
  explicit NecParser(const io::InputFile& text) : text_(text), lines_(text.bytes) {}

  ElementTables parse(const io::Warn& warn) {
    while (const auto line = lines_.next()) {
      const std::string_view heading = nec_heading(line->text);
      if (heading == "RADIATION PATTERNS") {
        read_pattern(line->number);
      } else if (heading == "ANTENNA ENVIRONMENT") {
        const auto next = lines_.next_content();
        is_over_ground_ = next && next->text.find("FREE SPACE") == io::npos;
        ++solution_;
      } else if (heading == "ANTENNA INPUT PARAMETERS" || heading == "EXCITATION") {
        ++solution_;
      } else if (heading == "FREQUENCY") {
        read_frequency(line->number);
      } else if (line->text.find("DATA CARD N") != io::npos) {
        read_card(line->text);
      }
    }
    if (is_running_) report_early_end(warn);
    if (patterns_.empty()) {
      fail("{}: this NEC listing has no radiation pattern; add an RP card to the run", text_.name);
    }
    ElementTables tables;
    for (const auto& entry : patterns_)
      tables.push_back(joined_patterns(text_, entry.second, warn));
    return tables;
  }

 private:
  // NTH values of θ for each of NPH values of φ.
  struct RpCard {
    double theta_count = 1, phi_count = 1, theta_start = 0, theta_step = 0;

    // Over a ground, NEC prints nothing below the horizon.
    [[nodiscard]] bool could_print(const std::vector<NecRow>& rows, bool is_over_ground) const {
      const double each = static_cast<double>(rows.size()) / phi_count;
      if (each == theta_count) return true;
      if (!is_over_ground || theta_step == 0) return false;
      const double steps = std::floor((90.01 - theta_start) / theta_step) + 1;
      return each == (theta_step > 0 ? steps : theta_count - steps);
    }
  };

  // Someone may have trimmed the file after its last pattern, which does no harm.
  void report_early_end(const io::Warn& warn) const {
    const std::string message = fmt::format(
        "{}:{}: the listing ends before its EN card, so the run failed or the file is cut short",
        text_.name, last_line_number(text_));
    if (awaits_pattern_ || frequencies_to_come_ > 0 || has_xq_ || patterns_.empty()) {
      fail("{}", message);
    }
    warn(message);
  }

  void read_frequency(Index heading_line) {
    --frequencies_to_come_;
    awaits_pattern_ = true;
    const auto line = lines_.next_content();
    const double megahertz = line ? nec_labelled(line->text, "FREQUENCY").value_or(0) : 0;
    if (megahertz <= 0) {
      io::fail_at(text_.name, line ? line->number : heading_line, "expected the frequency in MHz");
    }
    frequency_hz_ = megahertz * 1e6;
  }

  void read_card(std::string_view line) {
    is_running_ = line.find(" EN ") == io::npos && !line.ends_with(" EN");
    // XQ can ask for patterns too, and does not say how large.
    has_xq_ = has_xq_ || line.find(" XQ ") != io::npos;
    const auto numbers_after = [&](std::string_view card) {
      const std::size_t at = line.find(card);
      const auto numbers =
          at == io::npos ? std::nullopt : numbers_in_row(line.substr(at + card.size()));
      return numbers.value_or(std::vector<double>{});
    };
    if (const auto n = numbers_after(" FR "); n.size() >= 2) frequencies_to_come_ = n[1];
    if (const auto n = numbers_after(" RP "); n.size() >= 8) {
      rp_cards_.push_back({std::max(n[1], 1.0), std::max(n[2], 1.0), n[4], n[6]});
      awaits_pattern_ = true;
    }
  }

  void read_pattern(Index heading_line) {
    NecPattern pattern{
        {.samples = {}, .is_over_ground = is_over_ground_, .frequency_hz = frequency_hz_},
        heading_line,
        solution_};
    double range_phase_deg = 0;  // Of exp(−jkR)/R, which the fields include if RP gave a range.
    while (const auto line = lines_.next_content()) {
      range_phase_deg = nec_labelled(line->text, "AT PHASE").value_or(range_phase_deg);
      if (line->text.find("DIRECTIVE") != io::npos) pattern.is_directive = true;
      if (io::trimmed(line->text).starts_with("DEGREES")) break;
      if (is_nec_row(line->text)) {
        io::fail_at(text_.name, line->number,
                    "a row comes before the line of units, \"DEGREES …\"");
      }
    }
    std::vector<NecRow> rows;
    for (io::Lines ahead = lines_; const auto line = ahead.next_content(); lines_ = ahead) {
      if (!is_nec_row(line->text)) break;
      rows.push_back(nec_row(text_, *line));
    }
    if (rows.empty()) return;  // The card asked only for the average gain.
    check_row_count(rows);
    awaits_pattern_ = false;
    pattern.table.samples = scaled_to_gain(text_, rows, range_phase_deg);
    patterns_[frequency_hz_.value_or(0)].push_back(std::move(pattern));
  }

  // Any card will do, since some versions of NEC list them all before they run the first.
  void check_row_count(const std::vector<NecRow>& rows) const {
    const auto fits = [&](const RpCard& card) { return card.could_print(rows, is_over_ground_); };
    if (has_xq_ || rp_cards_.empty() || std::ranges::any_of(rp_cards_, fits)) return;
    io::fail_at(text_.name, rows.back().line,
                "the pattern ends after {} rows, but its RP card asks for {}×{}", rows.size(),
                rp_cards_.back().theta_count, rp_cards_.back().phi_count);
  }

  const io::InputFile& text_;
  io::Lines lines_;
  std::optional<double> frequency_hz_;
  bool is_over_ground_ = false, is_running_ = false, has_xq_ = false, awaits_pattern_ = false;
  double frequencies_to_come_ = 0;
  Index solution_ = 0;
  std::vector<RpCard> rp_cards_;
  std::map<double, std::vector<NecPattern>> patterns_;  // By frequency.
};

}  // namespace

bool is_nec_output(const io::InputFile& text) {
  io::Lines lines(text.bytes);
  while (const auto line = lines.next()) {
    const std::string_view heading = nec_heading(line->text);
    if (heading == "RADIATION PATTERNS" || heading == "STRUCTURE SPECIFICATION") return true;
  }
  return false;
}

ElementTables parse_nec_output(const io::InputFile& text, const io::Warn& warn) {
  return NecParser(text).parse(warn);
}

}  // namespace diatile::detail::antenna
