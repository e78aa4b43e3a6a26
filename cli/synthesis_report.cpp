#include "cli/synthesis_report.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "cli/antenna_report.hpp"

namespace diatile::cli {
namespace {

using antenna::Margin;
using antenna::Synthesis;

constexpr int decimals_of_places = 3;

std::string in_decibels(double level) { return fmt::format("{:.2f} dB", rounded_to(2, level)); }

std::string describe_bound(double bound, double reached, std::string_view better) {
  return fmt::format("{}: no weights give {}, so this is within {:.3f} dB of the best",
                     in_decibels(bound), better, std::fabs(reached - bound));
}

std::string describe_sidelobes(const Synthesis& result) {
  if (!result.sidelobe_db) return "";
  std::string level = in_decibels(*result.sidelobe_db);
  if (result.sidelobe_at)
    level += " at " + describe_angles(*result.sidelobe_at, decimals_of_places);
  const std::string bound = result.bound_db
                                ? describe_bound(*result.bound_db, *result.sidelobe_db, "less")
                                : "none was found";
  // Without a sidelobe level to lower, it is the margin that has the bound.
  return summary_line("Sidelobe level", level) +
         (result.margin_bound_db ? "" : summary_line("Bound", bound));
}

std::string describe_margin(const Margin& margin) {
  // A narrow failure must not read as a margin of zero.
  const bool is_narrow = margin.margin_db < 0 && margin.margin_db > -0.001;
  const std::string amount = is_narrow ? fmt::format("{:.1e}", margin.margin_db)
                                       : fmt::format("{:+.3f}", margin.margin_db);
  return fmt::format("{} dB, for {}: {} at {}", amount, margin.limit,
                     in_decibels(margin.worst.level_db),
                     describe_angles(margin.worst.at, decimals_of_places));
}

// The worst, and any others that are broken.
std::string describe_margins(const Synthesis& result) {
  if (result.margins.empty()) return "";
  constexpr Index most_shown = 6;
  const Index broken = std::ranges::count_if(
      result.margins, [](const Margin& margin) { return margin.margin_db < 0; });
  std::string text = summary_line("Mask", result.meets_mask() ? "met" : "NOT MET") +
                     summary_line("Worst margin", describe_margin(result.margins[0]));
  for (Index k = 1; k < std::min(broken, most_shown); ++k) {
    text += summary_line(k == 1 ? "Also broken" : "", describe_margin(result.margins[k]));
  }
  if (broken > most_shown) {
    text += summary_line("", fmt::format("and {} more in --json", broken - most_shown));
  }
  if (!result.margin_bound_db) return text;
  return text + summary_line("Margin's bound", describe_bound(*result.margin_bound_db,
                                                              result.margins[0].margin_db, "more"));
}

Json margin_json(const Margin& margin) {
  Json object{{"limit", margin.limit}, {"margin_db", margin.margin_db}};
  object["level_db"] = margin.worst.level_db;
  object.update(angles_json(margin.worst.at));
  return object;
}

}  // namespace

std::string describe_progress(const antenna::SynthesisProgress& progress) {
  std::string text = fmt::format("{}, round {}", progress.stage, progress.rounds);
  const char* separator = ":";
  for (const auto& [name, level] :
       {std::pair{"sidelobes", progress.sidelobe_db}, std::pair{"bound", progress.bound_db},
        std::pair{"margin", progress.margin_db}}) {
    if (!level) continue;
    text += fmt::format("{} {} {}", std::exchange(separator, ","), name, in_decibels(*level));
  }
  return text;
}

std::string describe_synthesis(const Synthesis& result) {
  const double range = result.amplitude_range_db;
  return summary_line("Steering", describe_angles(result.steer, 9) + ", included in the weights") +
         describe_sidelobes(result) + describe_margins(result) +
         summary_line("Efficiency", fmt::format("{:#.4g}", result.efficiency)) +
         summary_line("Amplitude range",
                      std::isinf(range) ? "infinite: a weight is zero" : in_decibels(range)) +
         as_lines(result.notes, "Note: ");
}

void add_synthesis(Json& object, const Synthesis& result) {
  object["steer"] = angles_json(result.steer);
  object["sidelobe_db"] = json_or_null(result.sidelobe_db);
  object["sidelobe_at"] = result.sidelobe_at ? angles_json(*result.sidelobe_at) : Json();
  object["bound_db"] = json_or_null(result.bound_db);
  object["meets_mask"] = result.meets_mask();
  object["margin_db"] = result.margins.empty() ? Json() : Json(result.margins[0].margin_db);
  object["margin_bound_db"] = json_or_null(result.margin_bound_db);
  object["margins"] = Json::array();
  for (const Margin& margin : result.margins) object["margins"].push_back(margin_json(margin));
  object["efficiency"] = result.efficiency;
  object["amplitude_range_db"] = result.amplitude_range_db;
  object["is_optimal"] = result.is_optimal;
  object["rounds"] = result.rounds;
  object["notes"] = result.notes;
}

}  // namespace diatile::cli
