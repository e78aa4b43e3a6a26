// Runs cases under the default plan and under every forced method, and reports what is wrong.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "harness/case.hpp"
#include "harness/trial.hpp"

namespace diatile::test {

class Checker {
 public:
  explicit Checker(Device device) : device_(device) {}

  /// Holds each entry to a bound that any sound order of summing meets.
  void check(const Case& spec) { run(spec, Rule::sound); }
  /// Also runs each method again, and expects the same bits.
  void check_repeatable(const Case& spec) { run(spec, Rule::repeatable); }
  /// Holds a plain case to the larger of 16 unit roundoffs and twice the vendor's error.
  void check_accuracy(const Case& spec) { run(spec, Rule::accurate); }

  /// A forced method gives way where it cannot do the problem, so a test could miss it altogether.
  void expect_every_method_ran() const;

 private:
  enum class Rule : std::uint8_t { sound, repeatable, accurate };

  void run(const Case& spec, Rule rule);
  void run_methods(Context& context, Trial& trial, double tolerance, bool repeat);
  Context& context_for(const Case& spec);

  Device device_;
  std::map<std::pair<std::size_t, int>, Context> contexts_;
  std::set<std::string, std::less<>> ran_;
  std::map<std::string, int> failures_;  // By forced method.
  bool stopped_ = false;
};

}  // namespace diatile::test
