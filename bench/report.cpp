#include "report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "diatile/version.hpp"

#include "cpu/blas.hpp"

namespace diatile::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array product_columns{
    Column{"case", 30, false}, Column{"method", 10, false}, Column{"ms", 8, true},
    Column{"±%", 3, true},     Column{"peer", 5, false},    Column{"ms", 8, true},
    Column{"±%", 3, true},     Column{"ratio", 5, true},    Column{"bar", 4, true},
    Column{"goal", 4, true},   Column{"floor", 5, true},    Column{"error", 5, true},
    Column{"peer's", 6, true}, Column{"result", 0, false}};

constexpr std::array movement_columns{Column{"case", 52, false}, Column{"method", 9, false},
                                      Column{"ms", 8, true},     Column{"±%", 3, true},
                                      Column{"GB/s", 5, true},   Column{"share", 5, true},
                                      Column{"geam's", 6, true}, Column{"bar", 4, true},
                                      Column{"goal", 4, true},   Column{"result", 0, false}};

std::string milliseconds(double seconds) {
  return fmt::format("{:.{}f}", seconds * 1e3, seconds < 1e-3 ? 4 : seconds < 1 ? 3 : 0);
}
std::string roundoffs(double error) {
  return fmt::format("{:.{}f}", error, error < 1 ? 3 : error < 100 ? 1 : 0);
}
std::string percent(double share) { return fmt::format("{:.0f}", 100 * share); }
std::string target(double ratio) { return ratio == 0 ? "-" : fmt::format("{}", ratio); }
std::string share_or_dash(double share) { return share == 0 ? "-" : percent(share) + "%"; }

Json or_null(double value) { return value == 0 ? Json() : Json(value); }

Json to_json(const Measurement& measurement) {
  return {{"method", measurement.method},
          {"seconds", measurement.seconds},
          {"spread", measurement.spread},
          {"error", measurement.error}};
}

void print_heading(const Setting& setting) {
  const DeviceInfo& device = setting.device;
  fmt::print("diatile {} on {}: {} ({}{}); medians of {} samples.\n", version(),
             to_string(device.device), device.name, device.architecture,
             device.device.is_cuda() ? ""
                                     : fmt::format(", {} threads, OpenBLAS for {}", setting.threads,
                                                   detail::cpu::blas_core_name()),
             setting.repeats);
  if (const auto& ceilings = setting.ceilings) {
    fmt::print("Ceilings: copy {:.4g} GB/s, f32 {:.3g} TFLOP/s, f64 {:.3g} TFLOP/s.\n",
               ceilings->bytes / 1e9, ceilings->f32_flops / 1e12, ceilings->f64_flops / 1e12);
  }
}

const char* verdict_on(double share, Shares targets) {
  if (targets.bar == 0) return "right";
  if (share < targets.bar) return "SLOW";
  return targets.goal > 0 && share >= targets.goal ? "goal" : "bar";
}

const char* verdict_on(const MovementResult& result) {
  if (!result.is_right()) return "WRONG";
  const bool behind = result.geam && result.share() < 0.97 * result.geam_share();
  return behind && result.spec.targets.bar > 0 ? "SLOW"
                                               : verdict_on(result.share(), result.spec.targets);
}

Json timing(const Measurement& measurement) {
  Json json = to_json(measurement);
  json.erase("error");
  return json;
}

Json to_json(const MovementResult& result) {
  return {{"case", result.spec.name},
          {"ours", timing(result.ours)},
          {"copy", timing(result.copy)},
          {"geam", result.geam ? timing(*result.geam) : Json()},
          {"bytes_per_second", result.bytes_per_second()},
          {"share", result.share()},
          {"geam_share", or_null(result.geam_share())},
          {"bar", or_null(result.spec.targets.bar)},
          {"goal", or_null(result.spec.targets.goal)},
          {"result", verdict_on(result)}};
}

}  // namespace

Report::Report(Format format, Setting setting)
    : format_(format),
      setting_(std::move(setting)),
      product_table_(format, product_columns,
                     "Errors are in unit roundoffs, and ±% is the interquartile range."),
      movement_table_(
          format, movement_columns,
          "A share is of the speed of a plain copy, and ±% is the interquartile range.") {
  if (format != Format::json) print_heading(setting_);
}

void Report::add(const Result& result) {
  results_.push_back(result);
  const auto& [spec, ours, peer] = result;
  const Targets& targets = spec.targets;
  const std::optional<double> share = floor_share(result);
  product_table_.add(
      {product_table_.as_code(spec.name), ours.method, milliseconds(ours.seconds),
       percent(ours.spread), peer.method, milliseconds(peer.seconds), percent(peer.spread),
       fmt::format("{:.2f}", result.ratio()), target(targets.bar),
       targets.floor_goal > 0 ? percent(targets.floor_goal) + "%" : target(targets.goal),
       share ? percent(*share) + "%" : "-", roundoffs(ours.error), roundoffs(peer.error),
       verdict(result)});
}

void Report::add(const MovementResult& result) {
  movements_.push_back(result);
  const Measurement& ours = result.ours;
  const Shares targets = result.spec.targets;
  movement_table_.add(
      {movement_table_.as_code(result.spec.name), ours.method, milliseconds(ours.seconds),
       percent(ours.spread), fmt::format("{:.0f}", result.bytes_per_second() / 1e9),
       share_or_dash(result.share()), share_or_dash(result.geam_share()),
       share_or_dash(targets.bar), share_or_dash(targets.goal), verdict_on(result)});
}

void Report::finish() {
  Json random_permutations;
  for (const auto& [name, count, share, targets] :
       summarise_random(movements_, setting_.device.device)) {
    movement_table_.add({fmt::format("{} of {} random permutations", name, count), "", "", "", "",
                         share_or_dash(share), "", share_or_dash(targets.bar),
                         share_or_dash(targets.goal),
                         targets.bar > 0 ? verdict_on(share, targets) : ""});
    random_permutations["count"] = count;
    random_permutations[name] = {
        {"share", share}, {"bar", or_null(targets.bar)}, {"goal", or_null(targets.goal)}};
  }
  if (format_ != Format::json) return;

  Json report{{"version", version()},         {"device", to_string(setting_.device.device)},
              {"name", setting_.device.name}, {"architecture", setting_.device.architecture},
              {"threads", setting_.threads},  {"repeats", setting_.repeats},
              {"ceilings", nullptr},          {"results", Json::array()}};
  if (const auto& ceilings = setting_.ceilings) {
    report["ceilings"] = {{"bytes_per_second", ceilings->bytes},
                          {"f32_flops", ceilings->f32_flops},
                          {"f64_flops", ceilings->f64_flops}};
  }
  for (const Result& result : results_) {
    report["results"].push_back({{"case", result.spec.name},
                                 {"ours", to_json(result.ours)},
                                 {"peer", to_json(result.peer)},
                                 {"ratio", result.ratio()},
                                 {"bar", or_null(result.spec.targets.bar)},
                                 {"goal", or_null(result.spec.targets.goal)},
                                 {"floor_goal", or_null(result.spec.targets.floor_goal)},
                                 {"floor_share", or_null(floor_share(result).value_or(0))},
                                 {"result", verdict(result)}});
  }
  report["movements"] = Json::array();
  for (const MovementResult& result : movements_) report["movements"].push_back(to_json(result));
  report["random_permutations"] = random_permutations;
  fmt::print("{}\n", report.dump(2));
}

std::optional<double> Report::floor_share(const Result& result) const {
  if (!setting_.ceilings) return std::nullopt;
  const Case& spec = result.spec;
  const Ceilings& ceilings = *setting_.ceilings;
  const double flops = spec.type.real_part() == f32 ? ceilings.f32_flops : ceilings.f64_flops;
  return std::max(spec.bytes() / ceilings.bytes, spec.flops() / flops) / result.ours.seconds;
}

const char* Report::verdict(const Result& result) const {
  const Targets& targets = result.spec.targets;
  if (!result.is_right()) return "WRONG";
  if (targets.bar == 0) return "right";
  if (result.ratio() < targets.bar) return "SLOW";
  const bool at_goal =
      (targets.goal > 0 && result.ratio() >= targets.goal) ||
      (targets.floor_goal > 0 && floor_share(result).value_or(0) >= targets.floor_goal);
  return at_goal ? "goal" : "bar";
}

}  // namespace diatile::bench
