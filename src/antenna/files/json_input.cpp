#include "antenna/files/json_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "core/edit_distance.hpp"
#include "io/formats.hpp"
#include "io/lines.hpp"
#include "io/messages.hpp"

namespace diatile::detail::antenna {
namespace {

// Printing a value recurses, so the stack limits the depth.
constexpr int most_json_depth = 16;

// The length of the string, quotes included, that the text starts with.
std::size_t json_string_length(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

// With the same lines, each ending in LF. The comments are those of delimited text and of C.
std::string without_json_comments(const io::InputFile& file) {
  std::string kept;
  Index block_line = 0;
  io::Lines lines(file.bytes);
  while (const auto line = lines.next()) {
    std::string_view rest = line->text;
    if (block_line == 0 && !io::Lines(rest).next_content()) rest = {};
    while (!rest.empty()) {
      if (block_line > 0) {
        rest.remove_prefix(std::min(rest.find("*/"), rest.size()));
        if (io::consume(rest, "*/")) block_line = 0;
      } else if (io::consume(rest, "/*")) {
        block_line = line->number;
        kept += ' ';
      } else if (rest.starts_with('#') || rest.starts_with("//")) {
        break;
      } else {
        const std::size_t length = rest.starts_with('"') ? json_string_length(rest) : 1;
        kept += rest.substr(0, length);
        rest.remove_prefix(length);
      }
    }
    kept += '\n';
  }
  if (block_line > 0) io::fail_at(file.name, block_line, "this comment has no */");
  kept.erase(kept.find_last_not_of(" \t\n") + 1);
  return kept;
}

// The parser's own words, less its codes and positions, and less bytes that may not be text.
std::string json_fault(std::string_view message) {
  const std::size_t dash = message.find(" - ");
  message.remove_prefix(dash == io::npos ? message.find("] ") + 2 : dash + 3);
  return std::string(message.substr(0, message.find("; last read")));
}

// The word that holds a place, and a few before it on its line.
std::string_view words_up_to(std::string_view text, std::size_t place) {
  constexpr std::size_t lead = 16;
  const std::size_t line = text.substr(0, place).rfind('\n') + 1;
  const std::size_t word = text.substr(0, place - std::min(place, lead)).find_last_of(" ,{") + 1;
  const std::size_t start = std::max(line, word);
  return io::trimmed(text.substr(start, text.find_first_of(" ,]}\n", place + 1) - start));
}

// `read` ends with the character that the parser stopped at.
std::string json_advice(std::string_view read) {
  const char last = read.back();
  const std::size_t before = read.substr(0, read.size() - 1).find_last_not_of(" \t\n");
  if ((last == '}' || last == ']') && before != io::npos && read[before] == ',') {
    return "; remove the comma before it";
  }
  if (last == '\'') return "; use double quotes";
  if (last == 'I' || last == 'N') return "; numbers must be finite, and an open end is null";
  if (last == '.' || last == '+') return "; write numbers as in 0.5 and -30";
  return static_cast<unsigned char>(last) < 0x80 ? ""
                                                 : "; use plain quotes and minus signs, and UTF-8";
}

}  // namespace

nlohmann::json read_json(const io::InputFile& file) {
  using Event = nlohmann::json::parse_event_t;
  if (io::is_npy(file)) fail("{}: this is a .npy file, not JSON", file.name);
  const std::string text = without_json_comments(io::as_text(file));
  if (text.empty()) fail("{}: it is empty", file.name);

  // A stream, since only its position tells where a callback is.
  std::istringstream stream(text);
  const auto read_so_far = [&] {
    const std::streamoff end = stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    return std::string_view(text).substr(0, end);
  };
  const auto line_at_end = [](std::string_view read) {
    return 1 + std::count(read.begin(), read.end() - 1, '\n');
  };
  std::vector<std::set<std::string>> open_objects;
  const auto watch = [&](int depth, Event event, const nlohmann::json& parsed) {
    if (depth > most_json_depth) {
      io::fail_at(file.name, line_at_end(read_so_far()), "this is nested too deeply");
    }
    if (event == Event::object_start) open_objects.emplace_back();
    if (event == Event::object_end) open_objects.pop_back();
    if (event == Event::key && !open_objects.back().insert(parsed.get<std::string>()).second) {
      io::fail_at(file.name, line_at_end(read_so_far()), "{} is given twice in one object",
                  io::excerpt(parsed.get<std::string>()));
    }
    return true;
  };
  try {
    return nlohmann::json::parse(stream, watch);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view read = read_so_far();
    io::fail_at(file.name, line_at_end(read), "this is not JSON, at {}: {}{}",
                io::excerpt(words_up_to(text, read.size() - 1)), json_fault(error.what()),
                json_advice(read));
  }
}

void JsonPart::refuse(std::string_view wanted) const {
  constexpr std::size_t longest = 60;
  std::string shown = value_->dump(-1, ' ', true);
  if (shown.size() > longest) shown.replace(longest, io::npos, "…");
  fail("{} is {}, but must be {}", where_, shown, wanted);
}

void JsonPart::check_keys(const std::vector<std::string>& keys) const {
  const std::string known = fmt::format("{}", fmt::join(keys, ", "));
  if (!value_->is_object()) refuse("an object, {…}, with keys among " + known);
  for (const auto& item : value_->items()) {
    if (std::ranges::count(keys, item.key()) > 0) continue;
    const std::vector<std::string> similar = similar_names(io::lowercase(item.key()), keys);
    fail("{}: there is no key {}; {}", where_, io::excerpt(item.key()),
         similar.empty() || item.key().empty()
             ? "the keys are " + known
             : fmt::format("did you mean {}?", fmt::join(similar, " or ")));
  }
}

std::optional<JsonPart> JsonPart::find(const std::string& key) const {
  const auto found = value_->find(key);
  if (found == value_->end()) return {};
  return JsonPart(*found, fmt::format("{}: {}", where_, key));
}

double JsonPart::number() const {
  if (!value_->is_number()) refuse(value_->is_string() ? "a number, without quotes" : "a number");
  return value_->get<double>();
}

std::optional<double> JsonPart::number_at(const std::string& key) const {
  const std::optional<JsonPart> part = find(key);
  return part ? std::optional(part->number()) : std::nullopt;
}

std::vector<double> JsonPart::numbers() const {
  const auto is_number = [](const nlohmann::json& entry) { return entry.is_number(); };
  if (!value_->is_array() || value_->empty() ||
      !std::all_of(value_->begin(), value_->end(), is_number)) {
    refuse("a list of numbers");
  }
  return value_->get<std::vector<double>>();
}

}  // namespace diatile::detail::antenna
