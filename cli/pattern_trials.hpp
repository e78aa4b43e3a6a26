// The options and the report of `diatile pattern --trials`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "diatile/antenna/trials.hpp"
#include "io/output_file.hpp"

namespace diatile::cli {

struct TrialArguments {
  std::optional<std::string> count, seed, amplitude, phase, position, failures, percentiles, output;

  std::vector<Option> options();
};

struct TrialRequest {
  antenna::TrialOptions options;
  std::vector<double> percents;
};

/// None without --trials.
std::optional<TrialRequest> parse_trials(const TrialArguments& arguments);

Json trials_json(const TrialRequest& request, const antenna::Trials& trials);
std::string describe_trials(const TrialRequest& request, const antenna::Trials& trials);
/// A row for each trial, with every digit.
void write_trials(io::OutputFile& file, const antenna::Trials& trials, char separator);

}  // namespace diatile::cli
