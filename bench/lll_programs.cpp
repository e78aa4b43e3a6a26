// The peers that are programs of their own, which read and write fplll's text.
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "lll_entries.hpp"
#include "lll_peers.hpp"

namespace diatile::bench {
namespace {

class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "diatile-bench-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw Error("cannot make the folder " + path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string file(const char* name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

std::string text_in(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void read_basis(std::string text, const View& out) {
  std::ranges::replace_if(text, [](char letter) { return letter == '[' || letter == ']'; }, ' ');
  std::istringstream words(text);
  detail::big::Integer value;
  for (Index place = 0; place < out.size(); ++place) {
    std::string word;
    if (!(words >> word) || mpz_set_str(value, word.c_str(), 10) != 0) {
      detail::fail("a peer wrote {} integers, not {}", place, out.size());
    }
    write_entry(value, out, place);
  }
}

// The command is followed by the names of its input and output, and reports its own time.
std::optional<double> reduce_by(const std::string& command, const ConstView& bases, const View& out,
                                int limit) {
  constexpr int timed_out = 124;
  constexpr std::string_view before_time = "Reduction took ";
  const ScratchFolder folder;
  const std::string line =
      fmt::format("timeout --foreground {} env {} {} {} >{} 2>&1", limit, command,
                  shell_word(folder.file("in")), shell_word(folder.file("out")),
                  shell_word(folder.file("log")));
  double seconds = 0;
  for (Index i = 0; i < bases.extent(0); ++i) {
    std::ofstream input(folder.file("in"));
    print_basis(input, bases.selected(0, i));
    input.close();
    // NOLINTNEXTLINE(bugprone-command-processor): each path in it is quoted.
    const int status = std::system(line.c_str());
    if (WIFEXITED(status) && WEXITSTATUS(status) == timed_out) return std::nullopt;
    const std::string log = text_in(folder.file("log"));
    const std::size_t found = log.find(before_time);
    if (status != 0 || found == std::string::npos) detail::fail("{} failed:\n{}", command, log);
    seconds += std::stod(log.substr(found + before_time.size())) / 1e3;
    read_basis(text_in(folder.file("out")), out.selected(0, i));
  }
  return seconds;
}

}  // namespace

std::optional<double> flatter_reduce(const ConstView& bases, const View& out, int threads,
                                     const PeerPrograms& programs) {
  return reduce_by(fmt::format("OMP_NUM_THREADS={} {} -v", threads, shell_word(programs.flatter)),
                   bases, out, programs.limit);
}

// In a bundle, the script is already on the path.
std::optional<double> blaster_reduce(const ConstView& bases, const View& out, int threads,
                                     const PeerPrograms& programs) {
  return reduce_by(
      fmt::format("PYTHONPATH={}${{PYTHONPATH:+:\"$PYTHONPATH\"}} {} -B -m lll_blaster {} {}",
                  shell_word(DIATILE_BENCH_DIR), shell_word(programs.python),
                  shell_word(programs.blaster), threads),
      bases, out, programs.limit);
}

void print_basis(std::ostream& out, const ConstView& basis) {
  detail::big::Integer value;
  std::string digits;
  const Index columns = basis.extent(1);
  out << '[';
  for (Index place = 0; place < basis.size(); ++place) {
    read_entry(value, basis, place);
    digits.resize(mpz_sizeinbase(value, 10) + 2);
    out << (place % columns == 0 ? "[" : " ") << mpz_get_str(digits.data(), 10, value);
    if ((place + 1) % columns == 0) out << (place + 1 == basis.size() ? "]]\n" : "]\n");
  }
}

}  // namespace diatile::bench
