#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "io/messages.hpp"

namespace diatile::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t buffer_size = std::size_t{1} << 16U;

// A signal handler can take no lock, so names are published through atomic pointers.
std::array<std::atomic<const char*>, 16> unfinished;

bool tries_outputs = true;

enum class Phase : std::uint8_t { writing, renaming, ending };
std::atomic<Phase> phase = Phase::writing;

// Keeps a signal from ending the program between two renames. This thread blocks signals, and a
// handler on another thread waits.
class Renaming {
 public:
  Renaming() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask_);
    for (auto seen = Phase::writing; !phase.compare_exchange_weak(seen, Phase::renaming);) {
      seen = Phase::writing;
    }
  }
  Renaming(const Renaming&) = delete;
  Renaming& operator=(const Renaming&) = delete;
  ~Renaming() {
    phase = Phase::writing;
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
  }

 private:
  sigset_t mask_{};
};

bool exchange_names(const std::string& first, const std::string& second) {
  return renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) == 0;
}

// Unlike fs::equivalent, this also compares pipes and devices.
bool is_same_file(const fs::path& first, const fs::path& second) {
  struct stat one{};
  struct stat other{};
  return stat(first.c_str(), &one) == 0 && stat(second.c_str(), &other) == 0 &&
         one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

// The links in /proc/*/fd, which /dev/stderr and /dev/fd/3 lead to, stand for open files.
bool names_descriptor(const fs::path& link) {
  std::error_code ignored;
  return fs::canonical(folder_of(link), ignored).native().starts_with("/proc/");
}

bool is_open_as_standard_output(const struct stat& file) {
  struct stat output{};
  // Sending both to /dev/null is no clash.
  const bool discards = S_ISCHR(file.st_mode) && isatty(STDOUT_FILENO) == 0;
  return !discards && fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev &&
         output.st_ino == file.st_ino;
}

}  // namespace

OutputPath::OutputPath(const std::string& path) : name_(path), target_(path) {
  if (path.empty()) fail("the name of the output file is empty");
  const auto refuse = [&](std::string_view cause) {
    fail("{}: cannot be written: {}", path, cause);
  };
  struct stat status{};
  const bool exists = path != "-" && stat(path.c_str(), &status) == 0;
  if (path == "-" || (exists && is_open_as_standard_output(status))) {
    name_ = "standard output";
    is_standard_output_ = is_stream_ = true;
    return;
  }
  if (!exists && errno != ENOENT) refuse(system_message(errno));
  if (exists && S_ISDIR(status.st_mode)) refuse("it is a directory");
  if (exists && access(path.c_str(), W_OK) != 0) refuse(system_message(errno));

  is_stream_ = exists && !S_ISREG(status.st_mode);
  std::error_code error;
  while (!is_stream_ && fs::is_symlink(target_, error)) {
    is_stream_ = names_descriptor(target_);
    if (!is_stream_) target_ = folder_of(target_) / fs::read_symlink(target_);
  }
  if (is_stream_ || !tries_outputs) return;
  const fs::path folder = folder_of(target_);
  if (access(folder.c_str(), W_OK | X_OK) != 0) {
    refuse(errno == ENOENT
               ? fmt::format("there is no folder {}", folder.native())
               : fmt::format("the folder {}: {}", folder.native(), system_message(errno)));
  }
  // Permissions do not tell everything, least of all to root.
  const OutputFile trial(*this);
}

bool OutputPath::is_same_as(const OutputPath& other) const {
  if (is_standard_output_ || other.is_standard_output_) {
    return is_standard_output_ == other.is_standard_output_;
  }
  return is_same_file(target_, other.target_) ||
         (fs::path(target_).filename() == fs::path(other.target_).filename() &&
          is_same_file(folder_of(target_), folder_of(other.target_)));
}

OutputFile::OutputFile(OutputPath path) : path_(std::move(path)) {
  if (path_.is_standard_output()) {
    descriptor_ = Descriptor(dup(STDOUT_FILENO));
  } else if (path_.is_stream()) {
    descriptor_ = Descriptor(open(path_.target().c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  } else {
    create_temporary();
  }
  if (!descriptor_.is_open()) {
    if (registration_ != nullptr) *registration_ = nullptr;
    fail_with_errno();
  }
}

void OutputFile::create_temporary() {
  // The time tells apart processes of different machines or containers that share the folder.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  temporary_ = folder_of(path_.target()) / fmt::format(".diatile-{}-{:x}.tmp", getpid(), now);
  for (auto& slot : unfinished) {
    const char* vacant = nullptr;
    if (slot.compare_exchange_strong(vacant, temporary_.c_str())) {
      registration_ = &slot;
      break;
    }
  }
  struct stat old{};
  const bool replaces = stat(path_.target().c_str(), &old) == 0;
  const mode_t mode = replaces ? old.st_mode & 0777U : 0666U;
  descriptor_ = Descriptor(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (replaces && descriptor_.is_open()) {
    // Where the file system or our rights forbid these, the file is still right.
    [[maybe_unused]] const int refused = fchown(descriptor_.get(), old.st_uid, old.st_gid);
    fchmod(descriptor_.get(), mode);
  }
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
  if (registration_ != nullptr) *registration_ = nullptr;
}

void OutputFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > buffer_size) {
    write_through(buffer_);
    buffer_.clear();
  }
  if (bytes.size() > buffer_size) {
    write_through(bytes);
  } else {
    buffer_ += bytes;
  }
}

void OutputFile::reserve(std::int64_t bytes) {
  struct statvfs disk{};
  // Asking for too much would fill the disk for a moment.
  if (fstatvfs(descriptor_.get(), &disk) == 0 && disk.f_blocks > 0 &&
      static_cast<double>(disk.f_bavail) * static_cast<double>(disk.f_frsize) <
          static_cast<double>(bytes)) {
    errno = ENOSPC;
    fail_with_errno();
  }
  if (fallocate(descriptor_.get(), 0, 0, bytes) != 0 && errno != EOPNOTSUPP) fail_with_errno();
}

void OutputFile::write_at(std::int64_t offset, std::string_view bytes) {
  if (lseek(descriptor_.get(), offset, SEEK_SET) < 0) fail_with_errno();
  write_through(bytes);
}

void OutputFile::close() {
  write_through(buffer_);
  buffer_.clear();
  // Without the sync, a crash could leave the new name on a file with no data.
  if (!path_.is_stream() && fdatasync(descriptor_.get()) != 0 && errno != EINVAL) fail_with_errno();
  if (!descriptor_.close()) fail_with_errno();
}

void OutputFile::commit(std::span<OutputFile* const> files) {
  const Renaming renaming;
  for (OutputFile* const file : files) {
    if (file->path_.is_stream() || file->take_name(file != files.back())) continue;
    const int error = errno;
    for (OutputFile* const earlier : files) earlier->give_name_back();
    errno = error;
    file->fail_with_errno();
  }
}

bool OutputFile::take_name(bool reversibly) {
  struct stat old{};
  const bool replaces = lstat(path_.target().c_str(), &old) == 0;
  // An exchange keeps the old file under the temporary name. Not every file system can do it.
  if (reversibly && replaces && S_ISREG(old.st_mode) &&
      exchange_names(temporary_, path_.target())) {
    named_ = Named::by_exchange;
    return true;
  }
  if (std::rename(temporary_.c_str(), path_.target().c_str()) != 0) return false;
  named_ = replaces ? Named::for_good : Named::as_new_file;
  return true;
}

void OutputFile::give_name_back() {
  if (named_ == Named::by_exchange) exchange_names(temporary_, path_.target());
  if (named_ == Named::as_new_file) unlink(path_.target().c_str());
}

void OutputFile::write_through(std::string_view bytes) {
  // A handled signal waits for the write in progress, so Ctrl-C needs writes to be short.
  constexpr std::size_t longest = std::size_t{16} << 20U;
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_.get(), bytes.data(), std::min(bytes.size(), longest));
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      fail_with_errno();
    }
  }
}

void OutputFile::fail_with_errno() const {
  const int error = errno;
  const std::string message =
      fmt::format("{}: cannot be written: {}", path_.name(), system_message(error));
  const bool bad_path = error == EACCES || error == EPERM || error == ENOENT || error == EROFS;
  if (bad_path) throw ValueError(message);
  throw DiskError(message);
}

void leave_outputs_untried() { tries_outputs = false; }

void remove_unfinished_files() noexcept {
  for (auto seen = Phase::writing;
       !phase.compare_exchange_weak(seen, Phase::ending) && seen != Phase::ending;) {
    seen = Phase::writing;
  }
  for (const auto& slot : unfinished) {
    if (const char* const name = slot.load()) unlink(name);
  }
}

}  // namespace diatile::io
