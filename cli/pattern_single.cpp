// `diatile pattern` at one frequency and one steering direction.
#include <cmath>
#include <nlohmann/json.hpp>

#include "antenna/cost.hpp"
#include "antenna/files/outputs.hpp"
#include "cli/antenna_report.hpp"
#include "cli/job.hpp"
#include "cli/pattern.hpp"
#include "cli/ranks.hpp"

namespace diatile::cli {
namespace {

using io::fail;

// A complex value. The library checks again, once it knows whether there are two.
constexpr double bytes_for_a_direction = 16;
// Its five values, and a copy of one for a percentile.
constexpr double bytes_for_a_trial = 48;
constexpr const char* trials_table = "the list of trials";

class Analysis {
 public:
  /// Checks the options and the outputs' names, before any file is read.
  Analysis(PatternRequest& request, const Settings& settings, Console& console)
      : request_(request),
        arguments_(request.arguments),
        settings_(settings),
        console_(console),
        pattern_path_(checked_pattern_path(settings)),
        plot_path_(checked_plot_path(settings)),
        trials_path_(checked_trials_path(settings)),
        executor_(settings, console) {
    check_what_is_wanted();
    check_sizes();
  }

  void run() {
    request_.directions.read_file(console_);
    const antenna::Antenna antenna = make_antenna();
    if (pattern_path_) {
      if (auto remark = request_.directions.refine_for(antenna)) remarks_.push_back(*remark);
    }
    check_sizes();
    check_same_inputs(settings_.team);
    choose_device(antenna);
    const Outcome outcome =
        executor_.run_on_host_data([&](Context& context) { compute(context, antenna); });
    if (!settings_.writes()) return;
    save(antenna);
    settings_.json ? report(antenna, outcome) : summarise(antenna, outcome);
  }

 private:
  [[nodiscard]] std::optional<io::OutputPath> checked_pattern_path(const Settings& settings) const {
    if (!arguments_.output && (settings.json || !request_.directions.is_explicit())) return {};
    io::OutputPath path = checked_output("-o", arguments_.output.value_or("-"), settings);
    detail::antenna::check_pattern_path(path);
    return path;
  }

  [[nodiscard]] std::optional<io::OutputPath> checked_plot_path(const Settings& settings) const {
    if (!arguments_.picture.path) return {};
    io::OutputPath path = checked_output("--plot", *arguments_.picture.path, settings);
    if (pattern_path_ && pattern_path_->is_same_as(path)) {
      fail("both results would go to {}; give -o and --plot different files", path.name());
    }
    detail::antenna::check_plot_path(path);
    detail::antenna::check_plot_options(request_.picture);
    return path;
  }

  [[nodiscard]] std::optional<io::OutputPath> checked_trials_path(const Settings& settings) const {
    if (!arguments_.trials.output) return {};
    io::OutputPath path = checked_output("--trials-output", *arguments_.trials.output, settings);
    for (const auto& other : {pattern_path_, plot_path_}) {
      if (!other || !other->is_same_as(path)) continue;
      fail("two results would go to {}; give --trials-output a file of its own", path.name());
    }
    separator_for(path, trials_table);
    return path;
  }

  void check_what_is_wanted() {
    if (arguments_.no_figures) {
      if (request_.trials)
        fail("trials are of the figures, so --trials does not go with --no-figures");
      if (plot_path_)
        fail("the picture shows the figures, so --plot does not go with --no-figures");
      if (!pattern_path_) fail("--no-figures leaves nothing to compute; add -o FILE");
      if (arguments_.search_theta || arguments_.search_radius || arguments_.max_seconds) {
        fail("--search-theta, --search-radius and --max-seconds do not go with --no-figures");
      }
    }
    if (!pattern_path_ && request_.directions.is_explicit()) {
      console_.warn("the directions are not used, since with --json a pattern goes only to -o");
    }
  }

  [[nodiscard]] double pattern_directions() const {
    return pattern_path_ ? request_.directions.count() : 0;
  }

  [[nodiscard]] double plot_directions() const {
    return plot_path_ ? std::pow(static_cast<double>(request_.picture.samples), 2) : 0;
  }

  [[nodiscard]] double trial_count() const {
    return request_.trials ? static_cast<double>(request_.trials->options.count) : 0;
  }

  void check_sizes() const {
    const auto use = [](const char* name, double count) {
      return MemoryUse{fmt::format("{} ({:.3g} directions)", name, count),
                       count * bytes_for_a_direction};
    };
    check_memory({use("the pattern", pattern_directions()),
                  use("the plot", plot_directions()),
                  {trials_table, trial_count() * bytes_for_a_trial}});
  }

  antenna::Antenna make_antenna() {
    const AntennaInputs inputs = request_.antenna.read_files(console_);
    console_.progress("setting the weights");
    antenna::Antenna antenna(inputs.layout, inputs.options);
    remarks_ = inputs.remarks;
    remarks_.insert(remarks_.end(), antenna.remarks().begin(), antenna.remarks().end());
    if (arguments_.no_figures && request_.directions.follows_beam() && !request_.figures.beam &&
        !antenna.steer()) {
      fail(
          "--zoom is round the beam, which only the figures would find; give --beam THETA,PHI, "
          "or leave out --no-figures");
    }
    return antenna;
  }

  void choose_device(const antenna::Antenna& antenna) {
    const double directions = pattern_directions() + plot_directions();
    const auto elements = static_cast<double>(antenna.weights().size());
    const auto estimate = [&](Context& cpu) {
      const auto seconds_with = [&](double count) {
        return detail::antenna::estimate_seconds(cpu, antenna, request_.figures, count);
      };
      // A GPU takes over a trial's samples, which cost about a thirtieth of the figures.
      const double more_figures =
          arguments_.no_figures ? -1 : trial_count() / 30 / settings_.ranks();
      return seconds_with(directions) + (more_figures == 0 ? 0 : more_figures * seconds_with(0));
    };
    executor_.choose_for_host_data(estimate, bytes_for_a_direction * (directions + elements));
  }

  void compute(Context& context, const antenna::Antenna& antenna) {
    if (request_.trials) {
      request_.trials->options.figures = request_.figures;
      const antenna::TrialOptions& options = request_.trials->options;
      // After the trials the other ranks are gone, so a second attempt on the CPU must keep them.
      if (!trials_) {
        trials_ = settings_.team == nullptr
                      ? antenna::trials(context, antenna, options)
                      : antenna::trials(context, *settings_.team, antenna, options);
      }
      if (!trials_) return;
      figures_ = trials_->nominal;
    } else if (!arguments_.no_figures) {
      figures_ = antenna::figures(context, antenna, request_.figures);
    }
    if (!pattern_path_) return;
    const antenna::Angles beam =
        figures_ ? figures_->peak
                 : request_.figures.beam.value_or(antenna.steer().value_or(antenna::Angles{}));
    pattern_ =
        antenna::pattern(context, antenna, request_.directions.sampling(beam), request_.pattern);
  }

  // All or none. Streams, which cannot be taken back, follow the files.
  void save(const antenna::Antenna& antenna) {
    std::optional<io::OutputFile> pattern_file;
    std::optional<io::OutputFile> plot_file;
    std::optional<io::OutputFile> trials_file;
    std::vector<io::OutputFile*> closed;
    const auto close = [&](io::OutputFile& file) {
      file.close();
      closed.push_back(&file);
    };
    for (const bool streams : {false, true}) {
      if (plot_path_ && plot_path_->is_stream() == streams) {
        const auto draw = [&](Context& context) {
          announce_writing(*plot_path_);
          detail::antenna::write_plot(context, plot_file.emplace(*plot_path_), *plot_path_, antenna,
                                      *figures_, request_.picture);
        };
        plot_seconds_ = executor_.run_on_host_data(draw).seconds;
        close(*plot_file);
      }
      if (pattern_path_ && pattern_path_->is_stream() == streams) {
        announce_writing(*pattern_path_);
        detail::antenna::write_pattern(pattern_file.emplace(*pattern_path_), *pattern_path_,
                                       *pattern_);
        close(*pattern_file);
      }
      if (trials_path_ && trials_path_->is_stream() == streams) {
        announce_writing(*trials_path_);
        write_trials(trials_file.emplace(*trials_path_), *trials_,
                     separator_for(*trials_path_, trials_table));
        close(*trials_file);
      }
    }
    io::OutputFile::commit(closed);
  }

  // A stream may lead to the terminal that progress is drawn on.
  void announce_writing(const io::OutputPath& path) {
    path.is_stream() ? console_.stop_progress() : console_.progress("writing " + path.name());
  }

  void report(const antenna::Antenna& antenna, const Outcome& outcome) {
    Json object = start_pattern_report(outcome, executor_.threads(), antenna.layout());
    add_tuning(object, tuning_of(antenna));
    add_figures(object, figures_);
    object["output"] = arguments_.output ? Json(*arguments_.output) : Json();
    Json shape;
    if (pattern_) shape.push_back(pattern_->sampling.first.size());
    if (pattern_ && !pattern_->sampling.is_list) shape.push_back(pattern_->sampling.second.size());
    object["shape"] = shape;
    object["plot"] = arguments_.picture.path ? Json(*arguments_.picture.path) : Json();
    object["plot_seconds"] = arguments_.picture.path ? Json(plot_seconds_) : Json();
    object["trials"] = trials_ ? trials_json(*request_.trials, *trials_) : Json();
    object["trials_output"] = arguments_.trials.output ? Json(*arguments_.trials.output) : Json();
    object["remarks"] = remarks_;
    console_.report(object);
  }

  void summarise(const antenna::Antenna& antenna, const Outcome& outcome) {
    std::string text = as_lines(remarks_) + describe_antenna(antenna);
    if (pattern_) text += summary_line("Directions", describe_sampling(pattern_->sampling));
    if (figures_) text += describe_figures(*figures_);
    std::string what = !pattern_ ? "figures" : figures_ ? "figures and field" : "field";
    if (trials_) {
      text += describe_trials(*request_.trials, *trials_);
      what += " with " + io::counted(request_.trials->options.count, "trial");
    }
    text += closing_line(what, outcome, executor_.threads(), console_,
                         {pattern_path_, plot_path_, trials_path_});
    const auto is_printed = [](const auto& path) { return path && path->is_standard_output(); };
    console_.summary(
        text, is_printed(pattern_path_) || is_printed(plot_path_) || is_printed(trials_path_));
  }

  PatternRequest& request_;
  const PatternArguments& arguments_;
  const Settings& settings_;
  Console& console_;
  std::optional<io::OutputPath> pattern_path_, plot_path_, trials_path_;
  Executor executor_;
  std::vector<std::string> remarks_;
  std::optional<antenna::Figures> figures_;
  std::optional<antenna::Pattern> pattern_;
  std::optional<antenna::Trials> trials_;
  double plot_seconds_ = 0;
};

}  // namespace

void analyse_one_antenna(PatternRequest& request, const Settings& settings, Console& console) {
  Analysis(request, settings, console).run();
}

}  // namespace diatile::cli
