#include "cpu/forks.hpp"

#include <pthread.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

#include <atomic>
#include <fstream>
#include <sstream>
#include <string>

namespace diatile::detail::cpu {
namespace {

// A child inherits this from its parent.
bool has_had_threads() {
#if __has_include(<sys/single_threaded.h>)
  return __libc_single_threaded == 0;
#else
  return true;
#endif
}

// From the kernel's flags, which are the seventh field after the program's name.
bool was_forked_without_exec() {
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string skipped;
  for (int i = 0; i < 6; ++i) fields >> skipped;
  constexpr unsigned fork_no_exec = 0x40;
  unsigned flags = 0;
  return fields >> flags && (flags & fork_no_exec) != 0;
}

// A child may be the first to load the library, as Python's workers often are.
std::atomic<bool> threads_lost = has_had_threads() && was_forked_without_exec();
std::atomic<bool> parent_had_threads = true;

void before_fork() { parent_had_threads = has_had_threads(); }
void in_child() { threads_lost = threads_lost || parent_had_threads; }

// Registered on loading, because the program's own OpenMP regions count too.
const bool watching_forks = pthread_atfork(before_fork, nullptr, in_child) == 0;

}  // namespace

bool may_have_lost_threads() { return threads_lost || !watching_forks; }

}  // namespace diatile::detail::cpu
