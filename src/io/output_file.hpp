// Writing that leaves either the whole new file or the old one.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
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
  /// Whether both lead to one file, however they are spelled, and whether or not it exists yet.
  [[nodiscard]] bool is_same_as(const OutputPath& other) const;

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
  /// These two are for a file that is no stream, in place of `write`. The first fails at once if
  /// the disk has no room.
  void reserve(std::int64_t bytes);
  void write_at(std::int64_t offset, std::string_view bytes);
  /// Ends the writing, and waits for the disk.
  void close();
  /// Gives closed files their names: all of them, or after a failure none.
  static void commit(std::span<OutputFile* const> files);

 private:
  enum class Named : std::uint8_t { not_yet, as_new_file, by_exchange, for_good };

  [[nodiscard]] bool take_name(bool reversibly);
  void give_name_back();
  void create_temporary();
  void write_through(std::string_view bytes);
  [[noreturn]] void fail_with_errno() const;

  OutputPath path_;
  std::string temporary_;
  std::atomic<const char*>* registration_ = nullptr;
  Descriptor descriptor_;
  std::string buffer_;
  Named named_ = Named::not_yet;
};

/// For a rank that leaves the writing to another, whose folders it may not see: from now on, an
/// OutputPath does not try whether its folder can be written.
void leave_outputs_untried();

/// Removes the temporary file of every open OutputFile. It is for a signal handler that then ends
/// the program: it waits for a commit in progress, and holds up later ones.
void remove_unfinished_files() noexcept;

}  // namespace diatile::io
