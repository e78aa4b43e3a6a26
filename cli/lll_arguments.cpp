#include "cli/lll_arguments.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <limits>

#include "io/elements.hpp"
#include "io/lines.hpp"
#include "io/number.hpp"

namespace diatile::cli {
namespace {

using io::fail;

struct IdleOption {
  const char* name;
  bool takes_value;
  const char* algorithm;  // Null for one that fplll's LLL takes too.
};

constexpr std::array<IdleOption, 14> idle_options{{{"-r", true, nullptr},
                                                   {"-y", false, nullptr},
                                                   {"-nolll", false, "BKZ"},
                                                   {"-c", true, "HLLL"},
                                                   {"-t", true, "HLLL"},
                                                   {"-theta", true, "HLLL"},
                                                   {"-b", true, "BKZ"},
                                                   {"-s", true, "BKZ"},
                                                   {"-bkzmaxloops", true, "BKZ"},
                                                   {"-bkzmaxtime", true, "BKZ"},
                                                   {"-bkzautoabort", false, "BKZ"},
                                                   {"-bkzghbound", true, "BKZ"},
                                                   {"-bkzboundedlll", false, "BKZ"},
                                                   {"-bkzdumpgso", true, "BKZ"}}};

using Choices = std::initializer_list<std::string_view>;

void check_choice(std::string_view flag, const std::optional<std::string>& text, Choices choices) {
  if (!text || std::ranges::find(choices, *text) != choices.end()) return;
  fail("{} is {}, but must be one of {}", flag, io::excerpt(*text), fmt::join(choices, ", "));
}

void check_algorithm(const std::optional<std::string>& text) {
  if (!text || *text == "lll") return;
  const Choices others{"bkz", "hkz", "svp", "sdb", "sld", "cvp", "hlll"};
  if (std::ranges::find(others, *text) == others.end()) {
    fail("-a is {}, but must be lll", io::excerpt(*text));
  }
  fail("-a {0}: diatile has LLL only; its output can be piped into fplll -a {0}", *text);
}

double parse_factor_of_lll(std::string_view flag, const std::optional<std::string>& text,
                           double usual) {
  if (!text) return usual;
  if (const auto value = io::parse_real(*text)) return *value;
  fail("{} is {}, but must be a number such as {}", flag, io::excerpt(*text), usual);
}

int parse_whole(std::string_view flag, const std::optional<std::string>& text, int least) {
  if (!text) return least;
  const auto value = io::parse_integer_bits(*text, io::u64);
  if (!value || *value > std::numeric_limits<int>::max() || static_cast<int>(*value) < least) {
    fail("{} is {}, but must be a whole number from {}", flag, io::excerpt(*text), least);
  }
  return static_cast<int>(*value);
}

}  // namespace

std::vector<Option> LllArguments::options() {
  constexpr const char* ignored = "Accepted for fplll's sake; it changes nothing";
  std::vector<Option> list{
      {"BASIS", "FILE", "A vector in each row, or several such matrices (default: standard input)",
       &input},
      {"-d,-delta", "DELTA", "Lovász's factor, above 0.25 and at most 1 (default: 0.99)", &delta},
      {"-e,-eta", "ETA", "The bound on each |μ|, from 0.5 to below √DELTA (default: 0.51)", &eta},
      {"--depth", "N", "Insert rows up to N places back (default: 1, which is plain LLL)", &depth},
      {"--gram", "", "The input and the result are Gram matrices", &is_gram},
      {"-of", "LETTERS", "b the basis, u the transform, as in bu; bk and uk have commas", &formats},
      {"-o,--output", "OUT", "Write fplll's text there, or a .npy, .mtx, .csv or .tsv file",
       &output},
      {"--transform", "U", "Write the transform likewise: U·input is the basis", &transform},
      {"--check", "", "Only verify; the exit status is 1 unless all are reduced", &only_checks},
      {"--plot", "PICTURE", "Draw the profile before and after, as .png or .svg", &plot},
      {"-v", "", "Print progress on standard error, even if that is no terminal", &is_verbose},
      {"-a", "lll", "fplll's other algorithms are refused", &algorithm},
      {"-m", "METHOD", ignored, &method},
      {"-f", "TYPE", ignored, &float_type},
      {"-p", "BITS", ignored, &precision},
      {"-z", "TYPE", ignored, &integer_type},
      {"-l", "N", "", &lovasz}};
  for (const IdleOption& option : idle_options) {
    list.push_back(option.takes_value ? Option{option.name, "", "", &idle_values[option.name]}
                                      : Option{option.name, "", "", &idle_flags[option.name]});
  }
  return list;
}

LllOptions LllArguments::checked(Console& console) const {
  check_algorithm(algorithm);
  check_choice("-m", method, {"wrapper", "fast", "heuristic", "proved"});
  check_choice("-f", float_type, {"mpfr", "dd", "qd", "dpe", "double", "longdouble"});
  check_choice("-z", integer_type, {"mpz", "int", "long", "double"});
  parse_whole("-p", precision, 0);
  // Lovász's condition implies Siegel's, so a reduction meets both.
  if (lovasz && parse_whole("-l", lovasz, 0) == 0 && only_checks) {
    fail("-l 0 asks for Siegel's condition, but --check tests Lovász's");
  }
  if (only_checks && (output || transform || formats)) {
    fail("--check writes no matrix; leave out -o, -of and --transform");
  }
  for (const auto& [name, takes_value, owner] : idle_options) {
    const bool is_given = takes_value ? idle_values.at(name).has_value() : idle_flags.at(name);
    if (is_given && owner != nullptr) {
      console.warn(fmt::format("{} is for fplll's {}, and has no effect on LLL", name, owner));
    }
  }

  LllOptions options;
  options.delta = parse_factor_of_lll("-d", delta, options.delta);
  options.eta = parse_factor_of_lll("-e", eta, options.eta);
  options.depth = parse_whole("--depth", depth, 1);
  options.is_gram = is_gram;
  // The library knows their ranges. Asking now saves waiting for the input.
  Context host;
  try {
    check_lll(host, Array(io::i64, {0, 0}), options);
  } catch (const ValueError& error) {
    fail("{}", cause_of(error));
  }
  return options;
}

std::string_view cause_of(const ValueError& error) {
  std::string_view message = error.what();
  if (!io::consume(message, "lll: ")) io::consume(message, "check_lll: ");
  return message;
}

}  // namespace diatile::cli
