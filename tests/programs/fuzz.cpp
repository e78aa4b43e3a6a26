// A libFuzzer target for the readers of matrices, bases and antennas. The first byte picks one.
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "diatile/antenna.hpp"
#include "diatile/error.hpp"
#include "io/basis.hpp"
#include "io/input_file.hpp"
#include "io/matrix_file.hpp"

namespace diatile::fuzz {
namespace {

using Path = const std::string&;

void ignore(const std::string& /*warning*/) {}

// As in the program, a file's size is checked before it is loaded.
void load(Path path, const io::Columns& columns, int bits = 0) {
  io::InputFile input = io::open_input(path);
  input.reading.bits = bits;
  const auto file = io::open_matrix(std::move(input), ignore, columns);
  if (file->load_bytes() < 1e7) static_cast<void>(file->load());
}

constexpr std::array<void (*)(Path), 9> readers{[](Path path) { load(path, {}); },
                                                [](Path path) { load(path, {}, 128); },
                                                [](Path path) { load(path, {{"x", "y"}, {}}); },
                                                [](Path path) { load(path, {{}, {2, 1}}); },
                                                [](Path path) { io::read_bases(path, ignore); },
                                                [](Path path) { antenna::read_layout(path); },
                                                [](Path path) { antenna::read_weights(path, 3); },
                                                [](Path path) { antenna::Element::named(path); },
                                                [](Path path) { antenna::read_mask(path); }};

}  // namespace
}  // namespace diatile::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("input", 0);
  if (size == 0) return 0;
  if (ftruncate(file, 0) != 0 || pwrite(file, data + 1, size - 1, 0) < 0) std::abort();
  try {
    using diatile::fuzz::readers;
    readers[data[0] % readers.size()](fmt::format("/proc/self/fd/{}", file));
  } catch (const diatile::Error& refusal) {
    if (*refusal.what() == 0) std::abort();
  }
  return 0;
}
