// A case made real: its operands in memory, and the reference's answer.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "harness/case.hpp"
#include "harness/placed.hpp"
#include "support/reference.hpp"

namespace diatile::test {

class Trial {
 public:
  /// The whole allocation of the output.
  using Image = std::vector<std::byte>;

  Trial(Context& context, const Case& spec);

  /// Resets the output, calls the library, and fetches the output.
  Image run();

  /// The first thing wrong with a result, or nothing: an entry off by more than `tolerance` unit
  /// roundoffs, a gram that is not symmetric, or a changed byte outside the computed entries.
  std::string fault_in(Image result, double tolerance);

  /// The worst entry's error from scaling and then the vendor's GEMM. Only for plain cases.
  double vendor_error();

  [[nodiscard]] bool inputs_are_intact() const;
  [[nodiscard]] std::string describe() const;

 private:
  struct Position {
    Index member;
    Index row;
    Index column;
  };

  [[nodiscard]] Position position(Index entry) const;
  [[nodiscard]] bool is_written(Position at) const;
  [[nodiscard]] Index mirror(Position at) const;
  /// a, or what stands for it in a gram.
  [[nodiscard]] ConstView left(const ConstView& a, const ConstView& b) const;
  void prepare_output();

  Context* context_;
  Case spec_;
  Placed a_;
  Placed d_;
  Placed b_;
  Placed c_;
  std::vector<Index> c_offsets_;
  std::vector<support::Exact> expected_;
};

}  // namespace diatile::test
