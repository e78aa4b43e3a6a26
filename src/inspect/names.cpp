#include "inspect/names.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <optional>
#include <tuple>

#include "core/edit_distance.hpp"

namespace diatile::inspect {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view unnamed_namespace = "(anonymous namespace)::";

// The size of the character at the start, or 0 if it should not be shown.
std::size_t showable_size(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7F ? 1 : 0;
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) return 0;
  std::uint32_t code = lead & (0x7FU >> size);
  for (const char tail : text.substr(1, size - 1)) {
    if ((static_cast<unsigned char>(tail) & 0xC0U) != 0x80) return 0;
    code = (code << 6U) | (static_cast<unsigned char>(tail) & 0x3FU);
  }
  const bool is_valid = code >= (size == 2   ? 0xA0U
                                 : size == 3 ? 0x800U
                                             : 0x1'0000U) &&
                        code <= 0x10'FFFF && (code < 0xD800 || code > 0xDFFF);
  const bool reorders_text =
      (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return is_valid && !reorders_text ? size : 0;
}

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Takes "5scale" and gives "scale".
std::optional<std::string_view> take_counted(std::string_view& text, std::size_t more = 0) {
  std::size_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  const std::string_view rest = text.substr(end - text.data());
  if (error != std::errc{} || size > rest.size() || size + more > rest.size()) return {};
  text = rest.substr(size + more);
  return rest.substr(0, size);
}

// Relocatable code puts "__nv_static_<size>_<file's id>_" before a name with internal linkage.
std::string_view without_file_prefix(std::string_view symbol) {
  std::string_view rest = symbol;
  return consume(rest, "__nv_static_") && take_counted(rest, 2) ? rest : symbol;
}

// A template's symbol has its return type, which may be a whole std::enable_if<…>::type.
std::string without_return_type(const std::string& name, std::string_view qualified) {
  if (name.starts_with("void ")) return name.substr(5);
  const std::string start = fmt::format(" {}<", qualified);
  for (std::size_t at = 0; (at = name.find(' ', at)) != npos; ++at) {
    const std::string_view rest = std::string_view(name).substr(at, start.size() + 256);
    if (without_unnamed_namespaces(rest).starts_with(start)) return name.substr(at + 1);
  }
  return name;
}

// People write "const float*" where the demangler writes "float const*".
std::string with_const_last(std::string text) {
  constexpr std::string_view word = "const ";
  for (std::size_t at = text.size(); at > 0 && (at = text.rfind(word, at - 1)) != npos;) {
    const std::size_t before = at == 0 ? npos : text.find_last_not_of(' ', at - 1);
    if (before == npos || std::string_view("(<,").find(text[before]) == npos) continue;
    std::size_t end = at;
    for (int depth = 0; end < text.size(); ++end) {
      if (depth == 0 && std::string_view("*&,>)").find(text[end]) != npos) break;
      if (text[end] == '<') ++depth;
      if (text[end] == '>') --depth;
    }
    text.insert(end, " const").erase(at, word.size());
  }
  return text;
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

// Without what people leave out or put elsewhere.
std::string compact(std::string_view text) {
  consume(text, "void ");
  consume(text, "::");
  std::string result = without_spaces(with_const_last(without_unnamed_namespaces(text)));
  if (result.ends_with("(void)")) result.erase(result.size() - 5, 4);
  return result;
}

bool ends_with_name(std::string_view whole, std::string_view end) {
  if (!whole.ends_with(end)) return false;
  const std::string_view before = whole.substr(0, whole.size() - end.size());
  return before.empty() || (before.ends_with("::") && before.find_first_of("<(") == npos);
}

std::string lowered(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    const std::size_t size = showable_size(text);
    if (size == 0) shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    shown += text.substr(0, size);
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return shown;
}

std::string without_unnamed_namespaces(std::string_view name) {
  std::string result;
  while (!name.empty()) {
    if (consume(name, unnamed_namespace)) continue;
    result += name[0];
    name.remove_prefix(1);
  }
  return result;
}

std::string_view base_of(std::string_view qualified) {
  return qualified.substr(qualified.rfind(':') + 1);
}

// The qualified name comes from the symbol, so that it is known even where demangling fails.
KernelName::KernelName(std::string_view raw_symbol) : symbol(printable(raw_symbol)) {
  std::string_view rest = without_file_prefix(raw_symbol);
  full = printable(demangled(rest));
  if (consume(rest, "_Z")) {
    const bool is_nested = consume(rest, "N");
    do {
      consume(rest, "L");  // Internal linkage.
      const auto part = take_counted(rest);
      if (!part) break;
      while (consume(rest, "B")) take_counted(rest);  // ABI tags.
      if (part->starts_with("_GLOBAL__N")) continue;
      qualified += (qualified.empty() ? "" : "::") + printable(*part);
    } while (is_nested);
  }
  is_mangled = !qualified.empty();
  is_template = is_mangled && rest.starts_with('I');
  if (is_template) full = without_return_type(full, qualified);
  if (!is_mangled) qualified = full;
}

std::string_view KernelName::base() const { return base_of(qualified); }

std::string_view KernelName::without_parameters() const {
  int depth = 0;
  for (std::size_t at = full.ends_with(')') ? full.size() : 0; at-- > 0;) {
    if (full[at] == ')') ++depth;
    if (full[at] == '(' && --depth == 0) return std::string_view(full).substr(0, at);
  }
  return full;
}

int KernelName::parameter_count() const {
  const std::string_view list = std::string_view(full).substr(without_parameters().size());
  int depth = 0;
  int count = list.size() > 2 ? 1 : 0;
  for (const char c : list) {
    if (c == '(' || c == '<') ++depth;
    if (c == ')' || c == '>') --depth;
    if (c == ',' && depth == 1) ++count;
  }
  return count;
}

bool KernelName::answers_to(std::string_view text) const {
  if (text == symbol) return true;
  if (text.find(base()) == npos) return false;
  const std::string wanted = compact(text);
  return ends_with_name(qualified, wanted) || ends_with_name(compact(full), wanted) ||
         ends_with_name(compact(without_parameters()), wanted);
}

Pattern::Pattern(std::string_view text) {
  for (std::size_t end = 0; end != npos; text.remove_prefix(end == npos ? 0 : end + 1)) {
    end = text.find('|');
    std::string_view part = text.substr(0, end);
    if (part.empty() && (end != npos || !globs_.empty())) continue;  // It would match everything.
    std::string glob = consume(part, "^") ? "" : "*";
    const bool is_tied_to_end = part.ends_with('$');
    if (is_tied_to_end) part.remove_suffix(1);
    while (!part.empty()) {
      if (part.starts_with(".*")) part.remove_prefix(1);  // As in a regular expression.
      if (part[0] == '[' || part[0] == '\\') glob += '\\';
      if (part[0] != ' ') glob += part[0];
      part.remove_prefix(1);
    }
    globs_.push_back(is_tied_to_end ? glob : glob + "*");
  }
}

bool Pattern::matches(const KernelName& name) const {
  const std::string full = without_spaces(name.full);
  return std::ranges::any_of(globs_, [&](const std::string& glob) {
    const auto fits = [&](const std::string& text) {
      return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
    };
    return fits(full) || fits(name.qualified) || fits(std::string(name.base())) ||
           // Only a pattern that looks like a symbol, since "Pf" is in half of them.
           (glob.find("_Z") != npos && fits(name.symbol));
  });
}

std::vector<const KernelName*> nearest(std::string_view text,
                                       const std::vector<const KernelName*>& names) {
  constexpr std::size_t most = 5;
  const std::string typed = compact(KernelName(text).qualified);
  const std::string wanted = lowered(base_of(typed.substr(0, typed.find_first_of("<("))));
  const std::size_t tolerance = std::max<std::size_t>(wanted.size() / 3, 1);
  std::vector<std::tuple<std::size_t, std::string_view, const KernelName*>> ranked;
  for (const KernelName* name : names) {
    const std::string base = lowered(name->base());
    const auto [shorter, longer] =
        std::minmax(base, wanted, [](const auto& a, const auto& b) { return a.size() < b.size(); });
    const std::size_t gap = longer.size() - shorter.size();
    if (shorter.size() >= 3 && longer.find(shorter) != npos) {
      ranked.emplace_back(gap, name->full, name);
    } else if (gap <= tolerance) {
      const std::size_t distance = detail::edit_distance(base, wanted);
      if (distance <= tolerance) ranked.emplace_back(distance, name->full, name);
    }
  }
  std::ranges::sort(ranked);
  std::vector<const KernelName*> best;
  for (const auto& [distance, full, name] : ranked) {
    if (best.size() < most && (best.empty() || best.back()->full != full)) best.push_back(name);
  }
  return best;
}

}  // namespace diatile::inspect
