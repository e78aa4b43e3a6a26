// Runs movements under each method, and holds every byte of memory against the oracle's.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/arithmetic.hpp"
#include "harness/movement.hpp"
#include "support/movement.hpp"

namespace diatile::test {

using support::in_place_methods;
using support::permute_methods;

/// Many movements share an allocation, an upload and a download, and so run later than add().
class MovementChecker {
 public:
  struct Options {
    std::vector<std::string> methods = {};  ///< The default is permute_methods.
    Index workspace_limit = 256 * detail::mib;
    /// Gives each input an allocation that ends with it, so that sanitizers see an overrun.
    bool unpacked = false;
    Stream stream = nullptr;
    /// Is handed the work of queueing the calls, for instance to capture it in a graph.
    std::function<void(const std::function<void()>&)> around = [](const auto& queue) { queue(); };
  };

  explicit MovementChecker(Device device);
  MovementChecker(Device device, Options options);
  MovementChecker(const MovementChecker&) = delete;
  MovementChecker& operator=(const MovementChecker&) = delete;
  ~MovementChecker() { flush(); }

  void add(Movement movement);

  /// Each is the name that Context::last_method gave for some movement. "" is ignored.
  void expect_methods_ran(const std::vector<std::string>& methods);

 private:
  struct Block {
    Footprint footprint;
    Index start;

    [[nodiscard]] View on(Array& memory) const;
    [[nodiscard]] View on(std::vector<std::byte>& image) const;
  };

  struct Job {
    Movement movement;
    Block a;    // Among the inputs, unless the movement is in place.
    Block out;  // In place, it is a.
    std::optional<Block> transposed = std::nullopt;
    std::optional<Block> first_zeros = std::nullopt;
    std::vector<support::Match> matches = {};
    std::string method = {};
    std::string fault = {};
  };

  static Block reserve(std::vector<std::byte>& image, DType type, const Extents& shape,
                       const Layout& layout);
  void work_out(Job& job);
  void flush();
  void run(Job& job, Array& inputs, Array& outputs);
  std::string fault_in(const Job& job, const Block& block, const char* name);
  void compare(Job& job);
  void report(const Job& job, const std::string& fault);

  Options options_;
  Context context_;
  support::Random random_;
  std::vector<Job> jobs_;
  // Images of the inputs, and of the outputs before the calls, as they should be, and as they are.
  std::vector<std::byte> inputs_, before_, expected_, got_;
  std::set<std::string> ran_;
  int failures_ = 0;
};

}  // namespace diatile::test
