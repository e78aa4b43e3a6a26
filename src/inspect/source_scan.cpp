#include "inspect/source_scan.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "inspect/source_tokens.hpp"

namespace diatile::inspect {
namespace {

using Tokens = std::span<const SourceToken>;

// They keep a strange file from costing the square of its size.
constexpr std::size_t longest_heading = 4096;  // Tokens.
constexpr std::size_t longest_text = 256;

std::string spelled(Tokens tokens) {
  std::string text;
  for (const SourceToken& token : tokens) {
    if (text.size() > longest_text) break;
    if (token.follows_space && !text.empty()) text += ' ';
    text.append(token.text, 0, longest_text);
  }
  return text;
}

// The place of the ")" that closes the "(" at `open`, or the size.
std::size_t closing(Tokens tokens, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    if (tokens[at].text == "(") ++depth;
    if (tokens[at].text == ")" && --depth == 0) return at;
  }
  return tokens.size();
}

int count_parameters(Tokens list) {
  if (list.empty() || (list.size() == 1 && list[0].text == "void")) return 0;
  int depth = 0;
  int count = 1;
  for (const SourceToken& token : list) {
    const char c = token.text[0];
    if (c == '(' || c == '<' || c == '{') ++depth;
    if (c == ')' || c == '>' || c == '}') --depth;
    if (c == ',' && depth == 0) ++count;
  }
  return count;
}

bool is_specifier(const SourceToken& token) {
  static const std::set<std::string_view> words{
      "__launch_bounds__", "__maxnreg__", "__cluster_dims__", "__block_size__", "__attribute__",
      "__declspec",        "noexcept",    "decltype",         "requires",       "void"};
  return words.contains(token.text);
}

struct Heading {
  std::string name;
  std::int64_t line;
  Tokens parameters, arguments;
  bool has_body = false;
  bool follows_directive = false;  // So another branch may have other parameters.
  bool is_pasted = false;          // As in NAME(add)(float* p).
};

// The name stands before the last list in brackets that belongs to no specifier. Any before it are
// macros, such as LAUNCH_BOUNDS(256).
std::optional<Heading> read_heading(Tokens tokens) {
  tokens = tokens.first(std::min(tokens.size(), longest_heading));
  std::optional<Heading> heading;
  std::size_t word = tokens.size();  // The last one outside angle brackets.
  int angles = 0;
  bool has_directive = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string& text = tokens[at].text;
    if (text == "{" || text == ";" || (text == "requires" && heading)) {
      if (heading) heading->has_body = text != ";";
      break;
    }
    if (text == "#") {
      has_directive = true;
      while (at < tokens.size() && tokens[at].text != "\n") ++at;
    } else if (text == "(") {
      const std::size_t end = closing(tokens, at);
      if (angles == 0 && word < at && end < tokens.size() && !is_specifier(tokens[word])) {
        std::size_t first = word;
        while (first >= 3 && tokens[first - 1].text == ":" && tokens[first - 3].is_word() &&
               !is_specifier(tokens[first - 3])) {
          first -= 3;
        }
        std::string name;
        for (const SourceToken& part : tokens.subspan(first, word + 1 - first)) name += part.text;
        heading = {name, tokens[word].line, tokens.subspan(at + 1, end - at - 1),
                   tokens.subspan(word + 1, tokens[word + 1].text == "<" ? at - word - 1 : 0)};
        heading->follows_directive = has_directive;
        heading->is_pasted = end + 1 < tokens.size() && tokens[end + 1].text == "(";
      }
      word = tokens.size();
      at = end;
    } else if (text == "<" || (text == ">" && angles > 0)) {
      angles += text == "<" ? 1 : -1;
    } else if (angles == 0 && tokens[at].is_word()) {
      word = at;
    }
  }
  return heading;
}

class Scanner {
 public:
  explicit Scanner(Tokens tokens) : tokens_(tokens) {}

  SourceScan scan() {
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      const SourceToken& token = tokens_[at];
      const bool is_live = token.swallowed_by == 0;
      if (!is_live && token.is_word()) swallowed_words_.emplace(token.text, token.swallowed_by);
      if (token.text == "#" && is_live) {
        at = read_directive(at);
      } else if (qualifiers_.contains(token.text)) {
        read_kernel(at);
      } else if (token.text == "{" || token.text == "}" || token.text == ";") {
        if (is_live && token.text == "{") open_scope(at);
        if (is_live && token.text == "}") scope_ = scopes_[scope_].parent;
        statement_ = at + 1;
      }
    }
    for (WrittenKernel& kernel : result_.kernels) note_swallowed_use(kernel);
    return std::move(result_);
  }

 private:
  struct Scope {
    std::size_t parent;
    std::string prefix;
  };
  struct Branch {
    std::string text;  // Empty outside every condition.
    std::int64_t line = 0;
    bool is_dead = false;
  };
  struct Conditional {
    std::string opening;
    std::size_t scope;  // Each branch may open a brace of which only one is closed.
    bool always_holds;
    Branch branch;
  };

  // The declaration so far, up to the token at `end`.
  [[nodiscard]] Tokens statement_before(std::size_t end) const {
    const std::size_t size = std::min(end - statement_, longest_heading);
    return tokens_.subspan(end - size, size);
  }

  void open_scope(std::size_t brace) {
    const Tokens statement = statement_before(brace);
    std::string prefix = scopes_[scope_].prefix;
    const auto keyword = std::ranges::find(statement, "namespace", &SourceToken::text);
    int brackets = 0;
    for (auto token = keyword; token != statement.end(); ++token) {
      if (token->text == "\n" || token->text == "(") break;
      if (token->text == "[" || token->text == "]") brackets += token->text == "[" ? 1 : -1;
      // Attributes stand in square brackets before the name, or take a list after it.
      const bool takes_list = token + 1 != statement.end() && token[1].text == "(";
      const bool is_name = token != keyword && token->is_word() && token->text != "inline" &&
                           brackets == 0 && !takes_list && !macros_.contains(token->text);
      if (is_name && prefix.size() < longest_text) prefix += spelled({&*token, 1}) + "::";
    }
    scopes_.push_back({scope_, prefix});
    scope_ = scopes_.size() - 1;
  }

  // Whether the commas outside angle brackets are all that count.
  [[nodiscard]] bool is_plain(Tokens parameters) const {
    const auto count = [&](const char* mark) {
      return std::ranges::count(parameters, mark, &SourceToken::text);
    };
    return count("<") == count(">") && count(".") + count("=") + count("(") + count("#") == 0 &&
           std::ranges::none_of(parameters, [&](const SourceToken& token) {
             return macros_.contains(token.text) || looks_like_macro(token.text);
           });
  }

  void read_kernel(std::size_t qualifier) {
    const auto heading = read_heading(tokens_.subspan(qualifier + 1));
    if (!heading) return;
    if (heading->is_pasted || macros_.contains(heading->name)) {
      result_.macro_lines.push_back(heading->line);
      return;
    }
    const Tokens before = statement_before(qualifier);
    const auto keyword = std::ranges::find(before, "template", &SourceToken::text);
    const bool is_template = keyword != before.end();
    // An explicit instantiation or specialisation adds no new name.
    const bool is_instance =
        is_template && (!heading->arguments.empty() || std::next(&*keyword)->text != "<");
    if (is_instance && (tokens_[qualifier].swallowed_by == 0 || heading->arguments.empty())) return;
    const Branch branch = conditionals_.empty() ? Branch{} : conditionals_.back().branch;
    auto& list = is_instance ? result_.swallowed_instances : result_.kernels;
    list.push_back(
        {.qualified = scopes_[scope_].prefix + heading->name,
         .line = heading->line,
         .parameters = spelled(heading->parameters),
         .parameter_count = count_parameters(heading->parameters),
         .is_count_certain = !heading->follows_directive && is_plain(heading->parameters),
         .is_template = is_template,
         .has_body = heading->has_body,
         .arguments = spelled(heading->arguments),
         .swallowed_by = tokens_[qualifier].swallowed_by,
         .condition = branch.text,
         .condition_line = branch.line,
         .is_never_compiled = branch.is_dead});
  }

  // Gives the place of the directive's end.
  std::size_t read_directive(std::size_t hash) {
    const Tokens rest = tokens_.subspan(hash);
    const Tokens line(rest.begin(), std::ranges::find(rest, "\n", &SourceToken::text));
    const std::size_t end = hash + line.size();
    if (statement_ == hash) statement_ = end + 1;
    const std::string_view name = line.size() > 1 ? line[1].text : std::string_view();
    if (name == "define" && line.size() > 2) read_macro(line);
    if (name == "undef" && line.size() > 2) macros_.erase(line[2].text);
    if (name == "if" || name == "ifdef" || name == "ifndef") {
      conditionals_.push_back({spelled(line), scope_, always_holds(line), {}});
      const bool is_blameless =
          always_holds(line) || is_include_guard(line, rest.subspan(line.size()));
      enter_branch(line, is_blameless ? "" : spelled(line), false);
    } else if (name.starts_with("el") && !conditionals_.empty()) {
      scope_ = conditionals_.back().scope;
      enter_branch(line,
                   name == "else" ? "the #else of " + conditionals_.back().opening : spelled(line),
                   conditionals_.back().always_holds);
    } else if (name == "endif" && !conditionals_.empty()) {
      conditionals_.pop_back();
    }
    return end;
  }

  static bool always_holds(Tokens line) {
    static const std::set<std::string_view> conditions{
        "#if1", "#iftrue", "#ifdef__CUDACC__", "#ifdefined__CUDACC__", "#ifdefined(__CUDACC__)"};
    std::string text = spelled(line);
    std::erase(text, ' ');
    return conditions.contains(text);
  }

  static bool is_include_guard(Tokens line, Tokens after) {
    // "#define NAME" with no value follows, between two ends of lines.
    return line.size() == 3 && line[1].text == "ifndef" && after.size() > 4 &&
           after[2].text == "define" && after[3].text == line[2].text && after[4].text == "\n";
  }

  void enter_branch(Tokens line, const std::string& text, bool is_preempted) {
    const std::size_t depth = conditionals_.size();
    const Branch outer = depth > 1 ? conditionals_[depth - 2].branch : Branch{};
    const bool is_dead =
        is_preempted || (line.size() == 3 && (line[2].text == "0" || line[2].text == "false"));
    conditionals_.back().branch =
        outer.is_dead || text.empty() ? outer : Branch{text, line[0].line, is_dead};
  }

  void read_macro(Tokens line) {
    if (conditionals_.empty() || !conditionals_.back().branch.is_dead) macros_.insert(line[2].text);
    const auto qualifier =
        std::find_if(line.begin() + 3, line.end(),
                     [&](const SourceToken& token) { return qualifiers_.contains(token.text); });
    if (qualifier == line.end()) return;
    const bool takes_arguments = line[3].text == "(" && !line[3].follows_space;
    if (takes_arguments || read_heading({qualifier + 1, line.end()})) {
      result_.macro_lines.push_back(line[0].line);
    } else {
      qualifiers_.insert(line[2].text);  // As in #define KERNEL extern "C" __global__ void.
    }
  }

  void note_swallowed_use(WrittenKernel& kernel) const {
    if (!kernel.is_template || kernel.swallowed_by != 0) return;
    const auto use =
        swallowed_words_.find(kernel.qualified.substr(kernel.qualified.rfind(':') + 1));
    if (use != swallowed_words_.end()) kernel.swallowed_by = use->second;
  }

  Tokens tokens_;
  std::set<std::string> qualifiers_{"__global__"};
  std::set<std::string> macros_;
  std::vector<Scope> scopes_{{0, ""}};
  std::size_t scope_ = 0, statement_ = 0;
  std::vector<Conditional> conditionals_;
  std::map<std::string, std::int64_t> swallowed_words_;
  SourceScan result_;
};

}  // namespace

bool looks_like_macro(std::string_view word) {
  return word.size() > 2 && word[0] > '9' &&
         word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string_view::npos;
}

SourceScan scan_source(std::string_view text) {
  const std::vector tokens = source_tokens(text);
  return Scanner(tokens).scan();
}

}  // namespace diatile::inspect
