#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>

#include "cli/command.hpp"
#include "core/edit_distance.hpp"
#include "core/fail.hpp"
#include "diatile/version.hpp"
#include "io/lines.hpp"

namespace diatile::cli {
namespace {

constexpr const char* overview = R"(  diatile adb a.npy d.npy b.npy -o c.npy     C = A·diag(d)·B
  diatile gram x.csv --weights w.csv         Xᴴ·diag(w)·X, printed as text
  diatile transpose a.npy -o at.npy          Aᵀ, in the type of A
  diatile ratios a.mtx -o l.mtx              the lower triangle over the diagonal
  diatile lstsq x.csv y.csv --intercept      least squares, with standard errors
  diatile gso basis.txt --plot profile.png   Gram-Schmidt of a lattice basis
  diatile lll < basis.txt                    LLL reduction, in fplll's place
  diatile fourier-sum r.csv c.csv s.csv      Σ c·exp(2πi·r·s) for each direction s
  diatile layout grid 16x16 -o grid.csv      the positions of an antenna array
  diatile pattern grid.csv --freq 160MHz     an array's directivity, beam and sidelobes
  diatile synthesize --help                  weights for low sidelobes, or to meet a mask
  diatile kernels a.out --block 12x12        will this CUDA launch run?
  diatile gram --help                        all of one subcommand's options

Files are .npy, Matrix Market or delimited text; - is standard input.
Exit status: 0 done, 1 the answer is no, 2 bad input or usage, 3 device, memory or disk.)";

// The names such as -of among these. CLI11 knows them with two dashes.
std::vector<std::string> one_dash_words(const std::string& names) {
  std::vector<std::string> words = CLI::detail::split(names, ',');
  std::erase_if(words, [](const std::string& name) {
    return name.size() < 3 || name[0] != '-' || name[1] == '-';
  });
  return words;
}

std::vector<std::string> one_dash_words(const Command& command) {
  std::string names;
  for (const Option& option : command.options) names += option.names + ',';
  return one_dash_words(names);
}

// A text of CLI11's, with those names as they are typed.
std::string with_one_dash(std::string text, const Command* command) {
  if (command == nullptr) return text;
  for (const std::string& name : one_dash_words(*command)) {
    for (auto at = text.find('-' + name); at != io::npos; at = text.find('-' + name, at)) {
      text.erase(at, 1);
      // The help's second column stays in line.
      const std::size_t gap = text.find("  ", at);
      if (gap < text.find('\n', at)) text.insert(gap, " ");
    }
  }
  return text;
}

CLI::Option* add_target(CLI::App& app, const std::string& names, const Option& option) {
  if (const auto* flag = std::get_if<bool*>(&option.target)) {
    return app.add_flag(names, **flag, option.help);
  }
  if (const auto* list = std::get_if<std::vector<std::string>*>(&option.target)) {
    return app.add_option(names, **list, option.help)
        ->type_name(option.value)
        ->allow_extra_args(false);
  }
  const auto store = [target = option.target](const std::string& value) {
    if (const auto* required = std::get_if<std::string*>(&target)) {
      **required = value;
    } else {
      *std::get<std::optional<std::string>*>(target) = value;
    }
  };
  return app.add_option_function<std::string>(names, store, option.help)
      ->type_name(option.value)
      ->required(std::holds_alternative<std::string*>(option.target));
}

void add_option(CLI::App& app, const Option& option) {
  std::string names = option.names;
  for (const std::string& word : one_dash_words(names)) names.insert(names.rfind(word), "-");
  CLI::Option* const added = add_target(app, names, option);
  if (option.help.empty()) added->group("");
}

void add_settings(CLI::App& app, Settings& settings) {
  add_option(app,
             {"--device", "DEVICE", "auto, cpu, cuda or cuda:N (default: $DIATILE_DEVICE, or auto)",
              &settings.device});
  add_option(app, {"--threads", "N", "CPU threads (default: all that the process may use)",
                   &settings.threads});
  add_option(app, {"--json", "", "Print a report as one JSON object; arrays go only to -o",
                   &settings.json});
}

std::string similar_options(const CLI::App& app, std::string_view typed) {
  typed.remove_prefix(std::min(typed.find_first_not_of('-'), typed.size()));
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) {
    names.insert(names.end(), option->get_lnames().begin(), option->get_lnames().end());
  }
  std::vector<std::string> found = detail::similar_names(typed, names);
  // The library's names are longer: --frequency, --pivoting, --memory-limit.
  if (found.empty()) {
    std::ranges::copy_if(names, std::back_inserter(found),
                         [&](const std::string& name) { return typed.starts_with(name); });
  }
  std::string similar;
  for (const std::string& name : found) {
    similar += (similar.empty() ? "--" : " or --") + name;
  }
  return similar;
}

// Names one argument only, since those after an unknown option may be its value.
std::string describe_extras(const CLI::App& app, std::vector<std::string> extras) {
  std::erase(extras, "--");
  for (const std::string& extra : extras) {
    if (extra.size() < 2 || extra.front() != '-') continue;
    const std::string name = extra.substr(0, extra.find('='));
    const std::string similar = similar_options(app, name);
    return fmt::format("there is no option {}{}", name,
                       similar.empty() ? "" : " (did you mean " + similar + "?)");
  }
  if (extras.empty()) return "there are too many arguments";
  for (const CLI::Option* option : app.get_options()) {
    const std::string value = option->count() > 0 ? option->results().front() : "";
    if (option->nonpositional() && value.size() > 1 && value.front() == '-' &&
        app.get_option_no_throw(value) != nullptr) {
      return fmt::format("{} needs a value, but is followed by {}", option->get_name(), value);
    }
  }
  std::string_view advice;
  const CLI::Option* const axes = app.get_option_no_throw("--axes");
  if (axes != nullptr && axes->count() > 0 &&
      std::isdigit(static_cast<unsigned char>(extras.front()[0])) != 0) {
    advice = "; put commas between the numbers of --axes";
  } else if (app.get_option_no_throw("--steer") != nullptr) {
    advice =
        "; give one layout, and each option's value as one word, as in --freq 160MHz --steer 30,45";
  } else if (app.get_option_no_throw("--weights") != nullptr) {
    advice = "; if it holds weights, put --weights before it";
  } else if (app.get_option_no_throw("--rhs") != nullptr) {
    advice = "; if it holds right-hand sides, put --rhs before it";
  } else if (app.get_option_no_throw("--source") != nullptr) {
    advice = "; give one binary, sides as in 12x12, and --expect or --source before each of theirs";
  } else if (const CLI::Option* const grid = app.get_option_no_throw("--grid");
             grid != nullptr && grid->count() > 0) {
    advice = "; put --grid before each axis";
  } else if (app.get_option_no_throw("--output") != nullptr) {
    advice = "; if it is for the result, put -o before it";
  }
  return fmt::format("\"{}\" is one argument too many{}", extras.front(), advice);
}

// CLI11 words these in its own terms, after the option's name.
std::string describe_mismatch(std::string_view message) {
  const std::string_view name = message.substr(0, message.find(':'));
  if (message.ends_with(" missing")) return fmt::format("{} needs a value", name);
  if (message.find(": At Most") == std::string_view::npos &&
      message.find(": At most") == std::string_view::npos)
    return std::string(message);
  return fmt::format("{} is given more than once", name);
}

// Gives -of its second dash. So that -ofbu cannot name a file "fbu", it is taken as -of bu.
void add_second_dashes(std::vector<std::string>& words, const Command& command) {
  const std::vector<std::string> names = one_dash_words(command);
  for (std::string& word : words) {
    if (word == "--") return;
    for (const std::string& name : names) {
      if (!word.starts_with(name)) continue;
      if (word.size() > name.size() && word[name.size()] != '=') word.insert(name.size(), "=");
      word.insert(0, "-");
    }
  }
}

// The arguments, last first as CLI11 takes them, with those of --freq 160 MHz made one value.
std::vector<std::string> words_of(int argc, const char* const* argv, const Command* named) {
  std::vector<std::string> words;
  for (int i = 1; i < argc; ++i) {
    const std::string word = io::lowercase(argv[i]);
    const std::string_view option = i > 2 ? argv[i - 2] : "";
    const bool is_unit = word.ends_with("hz") && word.size() <= 3;
    if (is_unit && (option == "--freq" || option == "--design")) {
      words.back().append(" ").append(argv[i]);
    } else {
      words.emplace_back(argv[i]);
    }
  }
  if (named != nullptr) add_second_dashes(words, *named);
  std::ranges::reverse(words);
  return words;
}

// The subcommand that the first argument to name one names.
const Command* first_named(int argc, const char* const* argv,
                           const std::vector<Command>& commands) {
  for (int i = 1; i < argc; ++i) {
    const auto command = std::ranges::find(commands, argv[i], &Command::name);
    if (command != commands.end()) return &*command;
  }
  return nullptr;
}

}  // namespace

const Command* parse_arguments(int argc, const char* const* argv,
                               const std::vector<Command>& commands, Settings& settings) {
  CLI::App app(
      "Weighted matrix products, A·diag(d)·B, transposes and Fourier sums, on a GPU or a CPU.",
      "diatile");
  app.set_version_flag("--version", fmt::format("diatile {}", version()));
  app.require_subcommand(0, 1);
  add_settings(app, settings);
  const Command* const named = first_named(argc, argv, commands);
  std::string names;
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
    names += (names.empty() ? "" : ", ") + command.name;
    // Adding every subcommand's options would take longer than a small job does.
    if (std::find(argv + 1, argv + argc, command.name) == argv + argc) continue;
    for (const Option& option : command.options) add_option(subcommand, option);
    add_settings(subcommand, settings);
  }

  const auto chosen = [&]() -> const Command* {
    for (const Command& command : commands) {
      if (app.got_subcommand(command.name)) return &command;
    }
    return nullptr;
  };
  std::string problem;
  try {
    app.parse(words_of(argc, argv, named));
    if (chosen() != nullptr) return chosen();
  } catch (const CLI::CallForHelp&) {
    // Newer versions of CLI11 would reflow the examples if they were its footer.
    print_to_standard_output(fmt::format("{}Examples:\n{}\n", with_one_dash(app.help(), chosen()),
                                         chosen() == nullptr ? overview : chosen()->examples));
    return nullptr;
  } catch (const CLI::CallForVersion& request) {
    print_to_standard_output(fmt::format("{}\n", request.what()));
    return nullptr;
  } catch (const CLI::ExtrasError&) {
    problem = describe_extras(chosen() == nullptr ? app : *app.get_subcommand(chosen()->name),
                              app.remaining(true));
  } catch (const CLI::ArgumentMismatch& error) {
    problem = describe_mismatch(error.what());
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  if (chosen() != nullptr)
    detail::fail("{0}: {1}; see diatile {0} --help", chosen()->name,
                 with_one_dash(problem, chosen()));
  if (argc > 1 && argv[1][0] != '-')
    problem = fmt::format("there is no subcommand \"{}\"", argv[1]);
  detail::fail("{}; choose from {}, or see diatile --help",
               problem.empty() ? "a subcommand is needed" : problem, names);
}

}  // namespace diatile::cli
