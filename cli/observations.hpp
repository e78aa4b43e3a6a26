// The data of a least-squares fit: from files of their own, or from the columns of one table.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/job.hpp"
#include "diatile/array.hpp"
#include "io/input_file.hpp"

namespace diatile::cli {

/// Some columns of a file.
struct Variables {
  std::string file;
  Array values;                      ///< A matrix without gaps, with a row for each observation.
  std::vector<std::string> names{};  ///< For each column, the header's or else "column 3".
  bool is_text = false;
  bool is_vector = false;         ///< As opposed to a matrix, even of one column.
  std::shared_ptr<void> owner{};  ///< Of `values`, if parts of them may be shared.

  [[nodiscard]] Index rows() const { return values.shape()[0]; }
  [[nodiscard]] Index columns() const { return values.shape()[1]; }
};

struct ObservationFiles {
  std::string x;
  std::optional<std::string> y, weights, response, columns, weight_column;
};

/// x and y have `type`, and the weights its real counterpart. But for work in slabs, arrays from
/// .npy files keep their own types, and may have gaps.
struct Observations {
  Variables x, y;
  std::optional<Variables> weights;
  std::vector<std::string> remarks;  ///< How the files were understood.
  DType type = f64;

  /// Gives them their types after all.
  void convert(const io::Warn& warn, bool only_text = false);
};

/// It keeps what it has read, so that even a pipe can be read again in another way.
class ObservationSource {
 public:
  ObservationSource(const ObservationFiles& files, Job& job, Console& console);

  Observations read(io::Reading reading);
  /// Of the numbers in the text that has been read, the most significant digits.
  [[nodiscard]] Index most_digits() const { return most_digits_; }

 private:
  const ObservationFiles& files_;
  Job& job_;
  Console& console_;
  std::map<std::string, io::InputFile> inputs_;  // By path.
  Index most_digits_ = 0;
};

}  // namespace diatile::cli
