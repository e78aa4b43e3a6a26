// What PTX declares of its kernels. Registers and stack are settled only when it is compiled.
#include <algorithm>
#include <charconv>

#include "inspect/bytes.hpp"
#include "inspect/code.hpp"

namespace diatile::inspect {
namespace {

using detail::fail;

constexpr std::int64_t largest_number = INT32_MAX;

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '$' || c == '%' || c == '.' || static_cast<unsigned char>(c) >= 0x80;
}

// Words, which include an instruction's dotted suffixes, and single marks. Empty at the end.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  }

  std::string_view next() {
    skip_blanks();
    if (rest_.empty()) return {};
    std::size_t size = 1;
    if (is_word_character(rest_[0])) {
      while (size < rest_.size() && is_word_character(rest_[size])) ++size;
    } else if (rest_[0] == '"') {
      size = std::min(rest_.find_first_of("\"\n", 1), rest_.size() - 1) + 1;
    }
    const std::string_view token = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return token;
  }

  bool take(char mark) {
    skip_blanks();
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::int64_t number() {
    std::string_view token = next();
    const bool is_hex = token.starts_with("0x") || token.starts_with("0X");
    if (is_hex) token.remove_prefix(2);
    std::int64_t value = 0;
    std::from_chars(token.data(), token.data() + token.size(), value, is_hex ? 16 : 10);
    if (value < 1 || value > largest_number) {
      fail<Damaged>("the PTX has {} where a size belongs", io::excerpt(token));
    }
    return value;
  }

  Dim3 sides() {
    Dim3 sides{number()};
    if (take(',')) sides.y = number();
    if (take(',')) sides.z = number();
    return sides;
  }

 private:
  void skip_blanks() {
    while (!rest_.empty()) {
      std::size_t size = 1;
      if (rest_[0] == '/' && rest_.starts_with("//")) {
        size = std::min(rest_.find_first_of("\r\n"), rest_.size());
      } else if (rest_[0] == '/' && rest_.starts_with("/*")) {
        size = std::min(rest_.find("*/", 2), rest_.size() - 2) + 2;
      } else if (static_cast<unsigned char>(rest_[0]) > ' ') {
        return;
      }
      rest_.remove_prefix(size);
    }
  }

  std::string_view rest_;
};

std::int64_t round_up(std::int64_t size, std::int64_t step) {
  return (size + step - 1) / step * step;
}

struct SharedVariable {
  std::int64_t bytes = 1, alignment = 0;
};

// Reads the rest of ".shared .align 4 .v2 .f32 a[10][3], b;".
SharedVariable read_shared(Tokens& tokens) {
  std::int64_t element = 1;
  std::int64_t count = 0;
  std::int64_t total = 0;
  std::int64_t alignment = 0;
  for (auto token = tokens.next(); !token.empty() && token != ";"; token = tokens.next()) {
    if (token == ".align") {
      alignment = tokens.number();
    } else if (token == "[") {
      count = tokens.take(']') ? 0 : std::min(count * tokens.number(), largest_number);
    } else if (token[0] == '.' && token.size() > 2) {
      int width = 0;  // Bits, or with .v lanes.
      std::from_chars(token.data() + 2, token.data() + token.size(), width);
      element =
          std::min<std::int64_t>(element * std::max(token[1] == 'v' ? width : width / 8, 1), 64);
    } else if (is_word_character(token[0])) {
      total = std::min(total + std::exchange(count, 1), largest_number);
    }
  }
  return {(total + count) * element, std::max(alignment, element)};
}

bool starts_declaration(std::string_view token) {
  return token == ".visible" || token == ".extern" || token == ".weak" || token == ".func" ||
         token == ".global" || token == ".const";
}

// Reads from a kernel's name to its opening brace. Gives nothing for a mere declaration.
std::optional<Entry> read_heading(Tokens& tokens, bool is_local) {
  Entry kernel;
  kernel.symbol = tokens.next();
  kernel.is_local = is_local;
  kernel.registers_may_grow = true;
  kernel.shared_bytes = 0;
  bool in_pragma = false;
  for (auto token = tokens.next(); token != "{"; token = tokens.next()) {
    if (token.empty()) fail<Damaged>("the PTX ends before a kernel's body");
    if (token == ";" && !std::exchange(in_pragma, false)) return {};
    if (token == ".pragma") in_pragma = true;
    if (token == ".maxntid") kernel.launch_bounds = volume(tokens.sides());
    if (token == ".reqntid") kernel.required_block = tokens.sides();
    if (token == ".reqnctapercluster") kernel.cluster = tokens.sides();
    if (token == ".explicitcluster") kernel.needs_cluster = true;
    if (token == ".blocksareclusters") kernel.grid_counts_clusters = true;
    if (token == ".maxnreg") {
      kernel.register_limit = std::min(static_cast<int>(tokens.number()), most_registers);
    }
  }
  return kernel;
}

}  // namespace

bool is_ptx(std::string_view text) { return Tokens(text).next() == ".version"; }

Image read_ptx(std::string_view text) {
  Image image;
  Tokens tokens(text);
  std::int64_t depth = 0;
  bool in_kernel = false;
  bool in_declaration = false;
  bool has_shared_outside_kernels = false;
  std::int64_t dynamic_alignment = 1;
  std::string_view previous;
  for (auto token = tokens.next(); !token.empty(); previous = token, token = tokens.next()) {
    if (token[0] == '{') ++depth;
    if (token[0] == '}' && --depth == 0) in_kernel = false;
    if (token[0] == '}' || token[0] == ';') in_declaration = false;
    if (token[0] != '.') continue;
    if (depth == 0 && starts_declaration(token)) in_declaration = true;
    if (token == ".target" && image.arch.number == 0) {
      image.arch = parse_arch(tokens.next()).value_or(Arch{});
    } else if (token == ".entry" && depth == 0) {
      if (auto kernel = read_heading(tokens, previous != ".visible" && previous != ".weak")) {
        image.kernels.push_back(std::move(*kernel));
        in_kernel = true;
        depth = 1;
      }
      in_declaration = false;
    } else if (token == ".shared" && previous != ".ptr") {
      const SharedVariable variable = read_shared(tokens);
      in_declaration = false;
      if (previous == ".extern" && variable.bytes == 0) {
        dynamic_alignment = std::max<std::int64_t>({dynamic_alignment, variable.alignment, 16});
      } else if (in_kernel) {
        std::int64_t& bytes = *image.kernels.back().shared_bytes;
        bytes = std::min(round_up(bytes, variable.alignment) + variable.bytes, largest_number);
      } else {
        has_shared_outside_kernels = true;
      }
    }
  }
  if (depth != 0) fail<Damaged>("the PTX ends inside a function");
  if (in_declaration) fail<Damaged>("the PTX ends inside a declaration");
  if (image.arch.number == 0) fail<Damaged>("the PTX names no .target");
  image.arch.is_ptx = true;
  for (Entry& kernel : image.kernels) {
    kernel.shared_bytes = round_up(*kernel.shared_bytes, dynamic_alignment);
    kernel.shared_may_grow = has_shared_outside_kernels;
  }
  return image;
}

}  // namespace diatile::inspect
