#include "movement_measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "core/backend.hpp"
#include "diatile/error.hpp"

namespace diatile::bench {
namespace {

// The case can be judged without geam, so a failure of geam's is only mentioned.
std::optional<Contender> enter_geam(MovementOperands& operands, const Movement& spec) {
  if (spec.call != Movement::Call::transpose) return std::nullopt;
  try {
    const Work call = operands.vendor_transpose();
    if (!call) return std::nullopt;
    if (operands.is_right(call)) return enter(operands.rig(), "geam", call);
    fmt::print(stderr, "{}: geam is left out: its result is wrong\n", spec.name);
  } catch (const DeviceError& error) {
    fmt::print(stderr, "{}: geam is left out: {}\n", spec.name, error.what());
  }
  return std::nullopt;
}

}  // namespace

std::vector<MovementResult> measure(MovementOperands& operands, const Movement& spec,
                                    const std::vector<std::string>& methods, int repeats) {
  Rig& rig = operands.rig();
  operands.prepare(spec);

  std::vector<Contender> ours;
  std::vector<MovementResult> results;
  for (const std::string& method : methods) {
    const bool is_forced = method != "auto";
    const Work call = [&, forced = is_forced ? method : ""] {
      rig.context().backend().forced_method = forced;
      operands.run_diatile();
    };
    const bool is_right = operands.is_right(call);
    const std::string used(rig.context().last_method());
    if (is_forced && used != method) continue;
    ours.push_back(enter(rig, used, call, is_right ? 0 : INFINITY));
    results.push_back({spec, is_forced, {}, {}, {}});
  }
  if (ours.empty()) return results;

  // An odd size slows the copy, which would flatter us.
  const Index bytes = spec.bytes();
  const Index copied = bytes < 4096 ? bytes : bytes / 4096 * 4096;
  std::vector<Contender> peers{enter(rig, "copy", [&] { operands.copy_bytes(copied); })};
  if (const std::optional<Contender> geam = enter_geam(operands, spec)) peers.push_back(*geam);
  race(rig, ours, peers, repeats);

  Measurement copy = summary(peers.front());
  copy.seconds *= static_cast<double>(spec.passes() * bytes) / static_cast<double>(2 * copied);
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i].ours = summary(ours[i]);
    results[i].copy = copy;
    if (peers.size() > 1) results[i].geam = summary(peers.back());
  }
  return results;
}

std::vector<RandomSummary> summarise_random(const std::vector<MovementResult>& results,
                                            Device device) {
  std::vector<double> shares;
  for (const MovementResult& result : results) {
    if (result.spec.is_random && !result.is_forced) shares.push_back(result.share());
  }
  const Index count = std::ssize(shares);
  if (count < 2) return {};
  std::ranges::sort(shares);
  const double median = (shares[(count - 1) / 2] + shares[count / 2]) / 2;
  return {{"median", count, median, median_targets(device)},
          {"worst", count, shares.front(), worst_targets(device)}};
}

}  // namespace diatile::bench
