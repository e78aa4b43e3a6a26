#include "harness/checker.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include "core/backend.hpp"
#include "harness/devices.hpp"

namespace diatile::test {
namespace {

// After this many a method is left out of the test, so that it does not drown the others.
constexpr int most_failures = 2;

constexpr double promised_error = 16;

// Rounding errors add up like a random walk. Applying alpha and beta adds a few more.
double sound_error(const Case& spec) {
  const double walk = spec.data == Data::integers ? 0 : 2 * std::sqrt(static_cast<double>(spec.k));
  return promised_error + walk;
}

}  // namespace

void Checker::run(const Case& spec, Rule rule) {
  if (stopped_) return;
  Context& context = context_for(spec);
  Trial trial(context, spec);
  double tolerance = sound_error(spec);
  if (rule == Rule::accurate) {
    const double vendor = trial.vendor_error();
    // A vendor that is far out is being called wrongly, and would excuse anything.
    ASSERT_LE(vendor, promised_error + static_cast<double>(spec.k)) << trial.describe();
    tolerance = std::max(promised_error, 2 * vendor);
  }
  try {
    run_methods(context, trial, tolerance, rule == Rule::repeatable);
    EXPECT_TRUE(trial.inputs_are_intact()) << trial.describe();
  } catch (const std::exception& error) {
    // A fault on a GPU spoils all later work, so only the first one is worth reading.
    stopped_ = true;
    ADD_FAILURE() << "method " << context.last_method() << " (forced: \""
                  << context.backend().forced_method << "\") threw: " << error.what() << "\n"
                  << trial.describe();
  }
}

void Checker::run_methods(Context& context, Trial& trial, double tolerance, bool repeat) {
  std::vector<std::string_view> choices = methods_of(device_);
  choices.insert(choices.begin(), "");
  std::vector<Trial::Image> checked;
  for (const std::string_view choice : choices) {
    const std::string forced(choice);
    if (failures_[forced] >= most_failures) continue;
    context.backend().forced_method = forced;
    const Trial::Image result = trial.run();
    ran_.emplace(context.last_method());

    // Methods often agree to the bit, and comparing is quicker than checking.
    const auto is_result = [&](const Trial::Image& image) { return same_bytes(image, result); };
    std::string fault;
    if (std::ranges::none_of(checked, is_result)) {
      fault = trial.fault_in(result, tolerance);
      checked.push_back(result);
    }
    if (fault.empty() && repeat && !same_bytes(trial.run(), result))
      fault = "a second run gave other bits";
    if (fault.empty()) continue;
    ++failures_[forced];
    ADD_FAILURE() << "method " << context.last_method() << " (forced: \"" << forced
                  << "\"): " << fault << "\n"
                  << trial.describe();
  }
}

Context& Checker::context_for(const Case& spec) {
  const ContextOptions options{.threads = device_.is_cuda() ? 0 : spec.threads,
                               .workspace_limit = spec.workspace_limit};
  return contexts_.try_emplace({options.workspace_limit, options.threads}, device_, options)
      .first->second;
}

void Checker::expect_every_method_ran() const {
  if (stopped_) return;
  for (const std::string_view method : methods_of(device_)) {
    EXPECT_TRUE(ran_.contains(method)) << "no case ran the method " << method;
  }
}

}  // namespace diatile::test
