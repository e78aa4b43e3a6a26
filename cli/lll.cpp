#include "diatile/lll.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/bases.hpp"
#include "cli/job.hpp"
#include "cli/lll_arguments.hpp"
#include "cli/lll_outputs.hpp"
#include "cli/profile_plot.hpp"
#include "cli/ranks.hpp"
#include "diatile/copy.hpp"
#include "diatile/gso.hpp"
#include "io/elements.hpp"
#include "lattice/lll/shared.hpp"

namespace diatile::cli {
namespace {

constexpr const char* examples =
    R"(  diatile lll basis.txt -d 0.75 -of bu            the basis, then the transform
  latticegen q 64 32 30 b | diatile lll           in fplll's place
  diatile lll bases.npy -o reduced.npy --transform u.npy
  diatile lll basis.txt --plot profile.png
  diatile lll reduced.txt --check

BASIS is fplll's text, as in [[1 2] [3 4]], a list as Python or Sage prints it, or any matrix file.
Several matrices in a row are a batch. Entries are integers of any length.)";

using detail::lattice::BatchPiece;

constexpr Index most_plotted_bases = 100;
constexpr Index most_named_faults = 10;

// With -v each tenth also gets a line of its own, which a log keeps.
class Progress {
 public:
  Progress(Console& console, bool is_verbose) : console_(console), is_verbose_(is_verbose) {}

  void show(double done) {
    const int percent = static_cast<int>(100 * done);
    if (is_verbose_ && percent / 10 > tenths_) {
      tenths_ = percent / 10;
      console_.note(fmt::format("lll: {}% done", percent));
    }
    console_.progress(fmt::format("reducing, {}% done", percent));
  }

 private:
  Console& console_;
  bool is_verbose_;
  int tenths_ = 0;
};

double weight_of(const ConstView& group) {
  const auto rows = static_cast<double>(group.extent(-2));
  return 1 + rows * rows * io::array_bytes(group.dtype(), group.shape());
}

std::string describe_fault(const LllVerdict& verdict, const LllOptions& options) {
  const Index row = verdict.row + 1;
  const Index other = verdict.other + 1;
  if (verdict.fault == LllVerdict::Fault::size) {
    return fmt::format("row {} is not size-reduced against row {}: |mu| {} {}, above eta = {}", row,
                       other, verdict.value > options.eta ? "is" : "is a little more than",
                       std::max(verdict.value, options.eta), options.eta);
  }
  if (verdict.fault == LllVerdict::Fault::lovasz) {
    return fmt::format(
        "row {} breaks the Lovász condition: in the place of row {} it would have {}{} times that "
        "row's |b*|^2, below delta = {}",
        row, other, verdict.value < options.delta ? "" : "a little less than ",
        std::min(verdict.value, options.delta), options.delta);
  }
  return fmt::format("row {} depends on those before it, and is not a leading zero row", row);
}

Json fault_as_json(Index basis, const LllVerdict& verdict) {
  if (verdict.fault == LllVerdict::Fault::dependent) {
    return {{"basis", basis}, {"fault", "dependent"}, {"row", verdict.row}};
  }
  return {{"basis", basis},
          {"fault", verdict.fault == LllVerdict::Fault::size ? "size" : "lovasz"},
          {"row", verdict.row},
          {"other", verdict.other},
          {"value", verdict.value}};
}

class LllRun {
 public:
  LllRun(const LllArguments& arguments, const Settings& settings, Console& console)
      : arguments_(arguments),
        json_(settings.json),
        settings_(settings),
        console_(console),
        options_(arguments.checked(console)),
        outputs_(arguments, json_),
        executor_(settings, console),
        bases_(open_bases(arguments.input.value_or("-"), options_.is_gram,
                          {io::Numbers::whole, true}, console)) {
    if (!bases_.is_batch()) refuse_several_ranks(settings, "a single basis");
  }

  ExitStatus reduce() {
    outputs_.check_hold(bases_);
    options_.transform = outputs_.needs_transform();
    Progress progress(console_, arguments_.is_verbose);
    const std::vector<Reduction> reductions =
        is_shared()
            ? share(detail::lattice::reduce_shared, lll, [&](double done) { progress.show(done); })
            : reduce_alone(progress);
    if (!settings_.writes()) return ExitStatus::done;
    progress.show(1);
    outputs_.save(bases_, reductions, drawing(reductions), console_);

    std::vector<Index> ranks;
    std::vector<bool> changes;
    for (const auto& [group, member] : bases_.places) {
      ranks.push_back(reductions[group].summaries[member].rank);
      changes.push_back(reductions[group].summaries[member].is_changed);
    }
    if (json_) {
      Json object = report();
      object["rank"] = bases_.is_batch() ? Json(ranks) : Json(ranks[0]);
      object["changed"] = bases_.is_batch() ? Json(changes) : Json(bool{changes[0]});
      console_.report(object);
    } else if (bases_.is_batch()) {
      summarise(fmt::format("reduced, {} changed,", std::ranges::count(changes, true)));
    } else {
      summarise(
          fmt::format("of rank {} {}", ranks[0], changes[0] ? "reduced" : "found to be reduced"));
    }
    return ExitStatus::done;
  }

  ExitStatus check() {
    std::vector<std::vector<LllVerdict>> verdicts;
    if (is_shared()) {
      verdicts = share(detail::lattice::check_shared, check_lll, nullptr);
    } else {
      for_each_group([&](Context& context, const ConstView& group) {
        verdicts.push_back(check_lll(context, group, options_));
      });
    }
    if (!settings_.writes()) return ExitStatus::done;
    outputs_.save(bases_, {}, drawing({}), console_);

    Json faults = Json::array();
    std::vector<std::string> reasons;
    for (Index basis = 0; basis < bases_.count(); ++basis) {
      const LllVerdict& verdict = verdicts[bases_.places[basis].group][bases_.places[basis].member];
      if (verdict.is_reduced()) continue;
      faults.push_back(fault_as_json(basis, verdict));
      if (std::ssize(reasons) == most_named_faults) continue;
      reasons.push_back(fmt::format("{}: not reduced: {}", describe_basis(bases_, basis),
                                    describe_fault(verdict, options_)));
      console_.error(reasons.back());
    }
    if (json_) {
      Json object = report();
      object["reduced"] = faults.empty();
      if (!faults.empty()) object["reason"] = reasons.front();
      object["faults"] = faults;
      console_.report(object);
    } else if (faults.empty()) {
      summarise("found to be reduced");
    } else {
      summarise(bases_.is_batch() ? fmt::format("checked, {} not reduced,", faults.size())
                                  : "found not to be reduced");
    }
    return faults.empty() ? ExitStatus::done : ExitStatus::answer_is_no;
  }

 private:
  [[nodiscard]] bool is_shared() const { return settings_.team != nullptr && bases_.count() > 0; }

  std::vector<Reduction> reduce_alone(Progress& progress) {
    double all = 0;
    for (const Array& group : bases_.groups) all += weight_of(group);
    double done = 0;
    std::vector<Reduction> reductions;
    for_each_group([&](Context& context, const ConstView& group) {
      const double weight = weight_of(group);
      LllOptions options = options_;
      options.progress = [&](double part) { progress.show((done + part * weight) / all); };
      options.progress(0);
      reductions.push_back(lll(context, group, options));
      done += weight;
    });
    return reductions;
  }

  // On rank 0, a result for each group. The time includes the wait for the other ranks.
  template <class Sharer, class Result>
  std::vector<Result> share(const Sharer& sharer,
                            Result (*operation)(Context&, const ConstView&, const LllOptions&),
                            const std::function<void(double)>& progress) {
    check_same_inputs(settings_.team);
    const std::vector<ConstView> groups(bases_.groups.begin(), bases_.groups.end());
    LllOptions whole = options_;
    whole.progress = progress;
    std::optional<std::size_t> latest_group;
    const auto start = std::chrono::steady_clock::now();
    auto results = sharer(*settings_.team, groups, whole, [&](const BatchPiece& piece) {
      if (std::exchange(latest_group, piece.group) != piece.group) choose_device(piece.group);
      std::optional<Result> result;
      run(piece.group,
          [&](Context& context) { result = operation(context, piece.bases, options_); });
      return *std::move(result);
    });
    outcome_.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return results ? *std::move(results) : std::vector<Result>{};
  }

  // One call for each, on the device that suits it.
  void for_each_group(const std::function<void(Context&, const ConstView&)>& compute) {
    for (std::size_t group = 0; group < bases_.groups.size(); ++group) {
      choose_device(group);
      run(group, [&](Context& context) { compute(context, bases_.groups[group]); });
    }
  }

  // For this rank's share of the group.
  void choose_device(std::size_t group) {
    const ConstView input = bases_.groups[group];
    const int ranks = settings_.ranks();
    const Index count = (io::matrices_in(input.shape()) + ranks - 1) / ranks;
    executor_.choose_for_host_data(lll_gains_from_gpu(count, input.extent(-2), executor_.threads()),
                                   2 * io::array_bytes(input.dtype(), input.shape()) / ranks);
  }

  void run(std::size_t group, const std::function<void(Context&)>& compute) {
    try {
      add_outcome(executor_.run_on_host_data(compute));
    } catch (const ValueError& error) {
      refuse_group(group, error);
    }
  }

  // A GPU is reported if it did any of the work.
  void add_outcome(Outcome latest) {
    const double seconds = outcome_.seconds + latest.seconds;
    if (outcome_.context == nullptr || latest.context->device().is_cuda()) {
      outcome_ = std::move(latest);
    }
    outcome_.seconds = seconds;
  }

  // The library counts within a group, so it is asked again for each matrix of the file.
  [[noreturn]] void refuse_group(std::size_t group, const ValueError& error) const {
    Context host;
    for (Index basis = 0; options_.is_gram && bases_.is_batch() && basis < bases_.count();
         ++basis) {
      if (bases_.places[basis].group != group) continue;
      try {
        check_lll(host, io::matrix_at(bases_.groups[group], bases_.places[basis].member), options_);
      } catch (const ValueError& own) {
        io::fail("{}: {}", describe_basis(bases_, basis), cause_of(own));
      }
    }
    io::fail("{}: {}", bases_.name, cause_of(error));
  }

  // With no reductions, it is of the input alone.
  std::string drawing(std::span<const Reduction> reductions) {
    const auto& picture = outputs_.picture();
    if (!picture) return {};
    const Index count = std::min(bases_.count(), most_plotted_bases);
    const std::string which =
        count < bases_.count() ? fmt::format(" (the first {} bases)", count) : "";
    std::vector<ProfileSet> sets{{reductions.empty() ? "input" + which : "before" + which, {}}};
    if (!reductions.empty()) sets.push_back({"after", {}});
    executor_.run_on_host_data([&](Context& context) {
      console_.progress("finding the profiles");
      for (ProfileSet& set : sets) set.profiles.clear();
      const auto profile_of = [&](const ConstView& group, Index member) {
        constexpr int bits_for_a_pixel = 16;
        const Array basis = copy_to(context, io::matrix_at(group, member), context.device());
        return gso(context, basis, {options_.is_gram, bits_for_a_pixel}).profile();
      };
      for (const auto& [group, member] : std::span(bases_.places).first(count)) {
        sets[0].profiles.push_back(profile_of(bases_.groups[group], member));
        if (reductions.empty()) continue;
        sets[1].profiles.push_back(profile_of(reductions[group].basis, member));
      }
    });
    return draw_profiles(*picture, sets, bases_.name);
  }

  [[nodiscard]] Json report() const {
    const auto name_or_null = [](const auto& name) { return name ? Json(*name) : Json(); };
    Json object = start_report("lll", outcome_, executor_.threads());
    object["shape"] =
        bases_.shape ? Json(std::vector(bases_.shape->begin(), bases_.shape->end())) : Json();
    object["output"] = name_or_null(arguments_.output);
    object["transform"] = name_or_null(arguments_.transform);
    object["plot"] = name_or_null(arguments_.plot);
    object["delta"] = options_.delta;
    object["eta"] = options_.eta;
    object["depth"] = options_.depth;
    object["count"] = bases_.count();
    object["remarks"] = Json::array();
    if (!bases_.remark.empty()) object["remarks"].push_back(describe_reading(bases_));
    return object;
  }

  // Never on standard output, where scripts take every integer for an entry.
  void summarise(const std::string& result) {
    console_.summary(
        fmt::format("{}lll: {} {} {}{}\n",
                    bases_.remark.empty() ? "" : describe_reading(bases_) + "\n",
                    describe_shape(bases_), result, describe_outcome(outcome_, executor_.threads()),
                    console_.describe_ranks() + outputs_.describe()),
        true);
  }

  const LllArguments& arguments_;
  bool json_;
  const Settings& settings_;
  Console& console_;
  LllOptions options_;
  LllOutputs outputs_;
  Executor executor_;
  io::Bases bases_;
  Outcome outcome_{nullptr, {}, 0};
};

}  // namespace

Command lll_command() {
  const auto arguments = std::make_shared<LllArguments>();
  return {"lll",
          "LLL reduction of a lattice basis or a batch, in fplll's place",
          examples,
          arguments->options(),
          [arguments](const Settings& settings, Console& console) {
            LllRun run(*arguments, settings, console);
            return arguments->only_checks ? run.check() : run.reduce();
          },
          true};
}

}  // namespace diatile::cli
