#include <memory>
#include <nlohmann/json.hpp>

#include "antenna/files/outputs.hpp"
#include "cli/antenna_report.hpp"
#include "cli/job.hpp"
#include "cli/pattern.hpp"
#include "cli/synthesis_report.hpp"
#include "io/number.hpp"

namespace diatile::cli {
namespace {

constexpr const char* synthesize_examples =
    R"(  diatile synthesize station.csv --freq 160MHz --steer 30,45 --main-lobe 0.1 -o weights.csv
  diatile synthesize row.csv --wavelength 1 --mask flat.json -o weights.npy --plot flat.png
  diatile synthesize panel.csv --freq 10GHz --mask spec.json --amplitude-range 20 --phase-bits 5
  diatile pattern station.csv --freq 160MHz --weights weights.csv

The weights include the steering. Without -o, they are printed as CSV. The exit status is 1 if the
mask is not met. This mask asks for a flat top with the lowest sidelobes, and a null:

  {"regions": [{"u": [-0.3, 0.3], "lower_db": -0.5, "upper_db": 0},
               {"radius": [0.4, null], "relative_db": 0}],
   "nulls": [{"theta": 50, "phi": 0}]}

)";

constexpr std::size_t least_elements_for_a_gpu = 1000;

struct SynthesizeArguments {
  AntennaArguments antenna;
  PictureArguments picture;
  std::optional<std::string> main_lobe, mask, min_efficiency, amplitude_range, gap, max_seconds;
  std::optional<std::string> output;
  bool phase_only = false, flat_phase = false;
};

// `wanted` follows "must be".
std::optional<double> parse_between(std::string_view flag, const std::optional<std::string>& text,
                                    double least, double most, std::string_view wanted) {
  if (!text) return {};
  const std::optional<double> value = io::parse_real(*text);
  if (value && *value >= least && *value <= most) return value;
  refuse_option(flag, *text, wanted);
}

antenna::SynthesisOptions parse_synthesis_options(const SynthesizeArguments& arguments) {
  using Limits = std::numeric_limits<double>;
  if (!arguments.main_lobe && !arguments.mask) {
    io::fail("--main-lobe is needed, as in --main-lobe 0.1; or --mask, with a file of limits");
  }
  antenna::SynthesisOptions options{.phase_only = arguments.phase_only,
                                    .flat_phase = arguments.flat_phase};
  options.main_lobe = parse_between("--main-lobe", arguments.main_lobe, Limits::min(), 2,
                                    "a radius in u-v, not in degrees: above 0 and at most 2");
  options.min_efficiency =
      parse_between("--min-efficiency", arguments.min_efficiency, 1e-6, 1, "from 1e-6 to 1");
  options.amplitude_range_db = parse_between("--amplitude-range", arguments.amplitude_range, 0,
                                             Limits::max(), "0 or more, in dB, such as 20");
  options.gap_db = parse_between("--gap", arguments.gap, 0.001, 10, "from 0.001 to 10, in dB")
                       .value_or(options.gap_db);
  options.max_seconds = parse_between("--max-seconds", arguments.max_seconds, Limits::min(),
                                      Limits::infinity(), "a positive number, or inf")
                            .value_or(options.max_seconds);
  return options;
}

void check_synthesis_antenna(const SynthesizeArguments& arguments, const AntennaRequest& request) {
  const AntennaArguments& given = arguments.antenna;
  if (request.is_sweep()) {
    io::fail("weights are for one frequency and one direction; give no list or range of them");
  }
  if (!given.steer.empty() && request.steers().empty()) {
    io::fail("--steer none is for pattern; weights need a direction, so give one or leave it out");
  }
  if (!arguments.phase_only && (given.taper || given.weights)) {
    io::fail("{} fixes the amplitudes, so it goes only with --phase-only",
             given.taper ? "--taper" : "--weights");
  }
  const std::array<std::optional<std::string>, 4> files{given.layout, given.weights, given.element,
                                                        arguments.mask};
  if (std::ranges::count(files, std::optional<std::string>("-")) > 1) {
    io::fail("only one of the files can be -, which is standard input");
  }
}

class SynthesisJob {
 public:
  /// Checks the options and the outputs' names, before any file is read.
  SynthesisJob(const SynthesizeArguments& arguments, const Settings& settings, Console& console)
      : arguments_(arguments),
        json_(settings.json),
        console_(console),
        request_(arguments.antenna),
        options_(parse_synthesis_options(arguments)),
        executor_(settings, console) {
    check_synthesis_antenna(arguments, request_);
    if (arguments.output || !json_) {
      output_ = arguments.output.value_or("-");
      weights_path_ = checked_output("-o", *output_, settings);
      static_cast<void>(io::Destination(*output_));  // Which checks the extension.
    }
    check_plot(settings);
  }

  ExitStatus run() {
    if (arguments_.mask) {
      console_.start_reading(*arguments_.mask);
      options_.mask = antenna::read_mask(*arguments_.mask);
    }
    inputs_ = request_.read_files(console_);
    options_.progress = [&](const auto& progress) {
      console_.progress(describe_progress(progress));
    };
    const std::size_t elements = inputs_.layout.positions.size();
    executor_.choose_for_host_data(elements >= least_elements_for_a_gpu,
                                   static_cast<double>(elements * sizeof(antenna::Vector3)));
    std::optional<antenna::Synthesis> result;
    const Outcome outcome = executor_.run_on_host_data([&](Context& context) {
      result = antenna::synthesize(context, inputs_.layout, inputs_.options, options_);
    });
    return finish(result.value(), outcome);
  }

 private:
  void check_plot(const Settings& settings) {
    const PictureArguments& picture = arguments_.picture;
    refuse_without_picture(picture, "--uv", picture.uv);
    refuse_without_picture(picture, "--zoom", picture.zoom);
    plot_options_ = parse_picture(picture);
    if (!picture.path) return;
    plot_path_ = checked_output("--plot", *picture.path, settings);
    if (weights_path_ && weights_path_->is_same_as(*plot_path_)) {
      io::fail("both results would go to {}; give -o and --plot different files",
               plot_path_->name());
    }
    detail::antenna::check_plot_path(*plot_path_);
    detail::antenna::check_plot_options(plot_options_);
  }

  // The weights go first and alone, so that a picture that fails does not cost a long search.
  ExitStatus finish(const antenna::Synthesis& result, const Outcome& outcome) {
    console_.stop_progress();
    if (output_) {
      antenna::save_weights(*output_, inputs_.layout, result.antenna.weights(),
                            inputs_.options.phase_bits);
    }
    if (plot_path_) {
      executor_.run_on_host_data([&](Context& context) {
        console_.progress("writing " + plot_path_->name());
        antenna::save_plot(context, *arguments_.picture.path, result, plot_options_);
      });
    }
    const std::vector<std::string>& remarks = result.antenna.remarks();
    inputs_.remarks.insert(inputs_.remarks.end(), remarks.begin(), remarks.end());
    json_ ? report(result, outcome) : summarise(result, outcome);
    return result.meets_mask() ? ExitStatus::done : ExitStatus::answer_is_no;
  }

  void report(const antenna::Synthesis& result, const Outcome& outcome) {
    Json object = start_report("synthesize", outcome, executor_.threads());
    object.erase("method");  // That of the last product, which says nothing of the search.
    object["elements"] = inputs_.layout.positions.size();
    object["frequency_hz"] = json_or_null(inputs_.options.frequency_hz);
    object["wavelength"] = result.antenna.wavelength();
    add_synthesis(object, result);
    object["output"] = output_ ? Json(*output_) : Json();
    object["plot"] = arguments_.picture.path ? Json(*arguments_.picture.path) : Json();
    object["remarks"] = inputs_.remarks;
    console_.report(object);
  }

  void summarise(const antenna::Synthesis& result, Outcome outcome) {
    std::string text = as_lines(inputs_.remarks) +
                       describe_elements(inputs_.layout, inputs_.options.element) +
                       describe_wavelength(tuning_of(result.antenna)) + describe_synthesis(result);
    bool is_printed = false;
    for (const auto& [label, path] : {std::pair{"Weights", weights_path_}, {"Plot", plot_path_}}) {
      if (!path) continue;
      text += summary_line(label, "written to " + path->name());
      is_printed = is_printed || path->is_standard_output();
    }
    outcome.method = io::counted(result.rounds, "round");
    text += fmt::format("synthesize: weights {}\n", describe_outcome(outcome, executor_.threads()));
    console_.summary(text, is_printed);
  }

  const SynthesizeArguments& arguments_;
  bool json_;
  Console& console_;
  AntennaRequest request_;
  antenna::SynthesisOptions options_;
  Executor executor_;
  std::optional<std::string> output_;
  std::optional<io::OutputPath> weights_path_, plot_path_;
  antenna::PlotOptions plot_options_;
  AntennaInputs inputs_;
};

// Those of pattern, less the one for a band, and with the help that is true here.
std::vector<Option> antenna_options_for_synthesis(AntennaArguments& arguments) {
  std::vector<Option> options = arguments.options();
  std::erase_if(options, [](const Option& option) { return option.names == "--design"; });
  for (Option& option : options) {
    if (option.names == "--steer") option.help = "The beam (default: 0,0, or across a line)";
    if (option.names == "--weights") option.help = "With --phase-only, each element's amplitude";
    if (option.names == "--taper") option.help = "With --phase-only, such as taylor:35:5 or hann";
    if (option.names == "--phase-bits") option.help = "Choose each weight's phase from 2^B";
  }
  return options;
}

}  // namespace

Command synthesize_command() {
  const auto arguments = std::make_shared<SynthesizeArguments>();
  const std::vector<Option> own{
      {"--main-lobe", "RADIUS", "Lower all that is this far from the beam or further, in u-v",
       &arguments->main_lobe},
      {"--mask", "FILE", "Regions with upper and lower levels, and nulls, as JSON",
       &arguments->mask},
      {"--min-efficiency", "E", "The least gain, over the most that this power could give",
       &arguments->min_efficiency},
      {"--amplitude-range", "DB", "The most that the largest amplitude may be above the smallest",
       &arguments->amplitude_range},
      {"--phase-only", "", "Keep the amplitudes equal, or as --taper and --weights have them",
       &arguments->phase_only},
      {"--flat-phase", "", "Give a shaped beam one phase throughout, so that there is a bound",
       &arguments->flat_phase},
      {"--gap", "DB", "Stop this near the bound (default: 0.02)", &arguments->gap},
      {"--max-seconds", "S", "Or once the work is estimated at this long (default: 600)",
       &arguments->max_seconds},
      {"-o,--output", "FILE", "The weights: .npy, or .csv, .tsv or .txt with the positions",
       &arguments->output}};
  PictureArguments& picture = arguments->picture;
  const std::vector<Option> map{
      {"--uv", "N", "The samples along each side of its map (default: 1024)", &picture.uv},
      {"--zoom", "Z", "Keep its map within ±1/Z of the beam", &picture.zoom}};
  std::vector<Option> options = antenna_options_for_synthesis(arguments->antenna);
  for (const std::vector<Option>& group :
       {own, picture.options("A .png or .svg picture of the pattern against the mask"), map}) {
    options.insert(options.end(), group.begin(), group.end());
  }
  return {"synthesize", "An array's weights, for the lowest sidelobes or to meet a mask",
          std::string(synthesize_examples) + angle_convention, options,
          [arguments](const Settings& settings, Console& console) {
            return SynthesisJob(*arguments, settings, console).run();
          }};
}

}  // namespace diatile::cli
