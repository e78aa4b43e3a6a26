// Runs the diatile program that lies beside the tests.
#pragma once

#include <sys/types.h>

#include <string>

#include "files.hpp"

namespace diatile::test {

struct Finished {
  int status;  ///< The exit status, or 128 plus the signal.
  std::string out, err;
};

class WithProgram : public InScratchFolder {
 protected:
  /// Starts a line of sh that has `diatile` on its PATH, and DIATILE_DEVICE unset.
  static pid_t start(const std::string& line);
  static Finished finish(pid_t process);
  static Finished shell(const std::string& line) { return finish(start(line)); }

  /// What `diatile ARGUMENTS` prints. It must succeed.
  static std::string printed(const std::string& arguments);
  /// What `diatile ARGUMENTS -o result.npy` writes. It must succeed.
  Array result_of(const std::string& arguments);
  /// `diatile ARGUMENTS` must end with this status and message, and print no data.
  static void expect_failure(const std::string& arguments, int status, const std::string& message);

  /// For SetUp. With no GPU it skips the test, or fails it if DIATILE_REQUIRE_GPU is 1.
  static void require_gpu();

  /// Writes a.csv (2×3), d.csv and b.csv (3×2), whose product is `product`.
  static void put_small_operands();
  static constexpr const char* product = "-3 -0.5\n-6 1\n";
};

}  // namespace diatile::test
