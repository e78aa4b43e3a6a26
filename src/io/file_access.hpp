// Slabs of arrays that are in files, moved by reads and writes so that they never stay in memory.
#pragma once

#include <list>
#include <optional>

#include "io/input_file.hpp"
#include "io/messages.hpp"
#include "io/output_file.hpp"
#include "ops/streaming/ferry.hpp"

namespace diatile::io {

/// Views still give the places: an input's is of its mapping, and the result's of addresses with no
/// memory behind them. Other views are taken as they are. Inputs are converted as they are read.
class FileAccess final : public detail::streaming::Access {
 public:
  explicit FileAccess(Warn warn) : warn_(std::move(warn)) {}

  /// Its mapping must not have been written to.
  void add_input(const InputFile& file);
  /// For messages about the entries of an array without gaps.
  void name(const ConstView& array, const std::string& name) { names_.emplace_back(array, name); }
  /// Starts a row-major .npy file. Throws DiskError if there is no room for it.
  View add_result(const OutputPath& path, DType type, const Extents& shape);
  /// Null if there is none. It is whole once every entry has been written.
  [[nodiscard]] OutputFile* result_file() { return result_file_ ? &*result_file_ : nullptr; }
  /// From here on, notes whether NaN or infinity is written to that file.
  void watch() { watches_ = true; }
  /// The first such entry that was written, as find_non_finite gives it.
  [[nodiscard]] const std::optional<std::string>& non_finite() const { return non_finite_; }

  [[nodiscard]] bool is_at_hand(const ConstView& part) const override;
  void read(Context& host, const ConstView& part, const View& packed) override;
  void write(Context& host, const ConstView& packed, const View& part) override;

 private:
  struct Input {
    InputFile file;
    Descriptor descriptor;
  };

  [[nodiscard]] const Input* input_of(const ConstView& part) const;
  /// The name of the array that `part` is of, and the place there of the entry that is `offset`
  /// elements into `packed`.
  [[nodiscard]] std::pair<std::string, std::string> locate(const ConstView& part,
                                                           const ConstView& packed,
                                                           Index offset) const;
  void read_piece(Context& alone, const ConstView& part, const View& packed);

  Warn warn_;
  std::list<Input> inputs_;
  std::vector<std::pair<ConstView, std::string>> names_;
  std::optional<OutputFile> result_file_;
  std::shared_ptr<void> result_addresses_;
  Index result_bytes_ = 0, header_bytes_ = 0;
  bool watches_ = false;
  std::optional<std::string> non_finite_;
  std::atomic<bool> has_vanished_ = false;
};

}  // namespace diatile::io
