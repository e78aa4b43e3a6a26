// Scratch files, and tables of values to hold them against.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "diatile/array.hpp"

namespace diatile::test {

using Value = std::complex<double>;
using Table = std::vector<std::vector<Value>>;

/// The rows of a matrix, or of each matrix of a batch in turn. A vector is one row.
Table table_of(const ConstView& array);

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// A .npy file, put together without the writer under test.
std::string npy_with_header(std::string header, std::string_view data, int version = 1);
std::string npy(std::string_view descr, std::string_view shape, std::string_view data,
                bool fortran_order = false);

testing::AssertionResult contains(std::string_view text, std::string_view part);
/// The message of the ValueError that the action throws.
std::string refusal_of(const std::function<void()>& action);

struct Refusal {
  std::string content, message;
};

/// Runs each test inside an empty folder of its own.
class InScratchFolder : public testing::Test {
 public:
  InScratchFolder();
  ~InScratchFolder() override;

 protected:
  static void put(const std::string& name, std::string_view content);
  static std::string content_of(const std::string& name);
  /// The folder's names, sorted and joined by spaces.
  static std::string listing();

  Array load(const std::string& name);
  Table read(const std::string& name, std::string_view content);
  void expect_refusals(const std::string& name, const std::vector<Refusal>& refusals);

  /// $DIATILE_DATA, or ../shared/data from where the tests started.
  [[nodiscard]] std::string data_folder() const;

  std::string warnings;  ///< Of the latest load, a line each.

 private:
  std::string started_in_, folder_;
};

}  // namespace diatile::test
