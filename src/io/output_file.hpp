// Writing that leaves either the whole new file or the old one.
#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "io/descriptor.hpp"

namespace diatile::io {

/// Where a path leads. "-" is standard output.
class OutputPath {
 public:
  /// Throws ValueError unless a file can be written there. It leaves nothing behind.
  explicit OutputPath(const std::string& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_standard_output() const { return is_standard_output_; }
  /// A pipe, a device or an open descriptor, which is written directly.
  [[nodiscard]] bool is_stream() const { return is_stream_; }
  /// With symbolic links followed, so that they survive.
  [[nodiscard]] const std::string& target() const { return target_; }

 private:
  std::string name_, target_;
  bool is_standard_output_ = false;
  bool is_stream_ = false;
};

/// Written under a temporary name, and removed unless committed. A mapping of the file that it
/// replaces stays valid. A failed write throws DiskError.
class OutputFile {
 public:
  explicit OutputFile(OutputPath path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void create_temporary();
  void write_through(std::string_view bytes);
  [[noreturn]] void fail_with_errno() const;

  OutputPath path_;
  std::string temporary_;
  std::atomic<const char*>* registration_ = nullptr;
  Descriptor descriptor_;
  std::string buffer_;
};

/// Removes the temporary file of every open OutputFile. A signal handler may call it.
void remove_unfinished_files() noexcept;

}  // namespace diatile::io
