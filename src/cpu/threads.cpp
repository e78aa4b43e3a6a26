#include "cpu/threads.hpp"

#include <omp.h>
#include <pthread.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

#include <algorithm>
#include <atomic>
#include <exception>

#include "core/arithmetic.hpp"

namespace diatile::detail::cpu {
namespace {

// A forked child has none of its parent's threads, but GNU OpenMP would wait for them for ever.
std::atomic<bool> threads_lost = false;
std::atomic<bool> parent_had_threads = true;

void before_fork() {
#if __has_include(<sys/single_threaded.h>)
  parent_had_threads = __libc_single_threaded == 0;
#endif
}

void in_child() { threads_lost = threads_lost || parent_had_threads; }

// Registered on loading, because the program's own OpenMP regions count too.
const bool watching_forks = pthread_atfork(before_fork, nullptr, in_child) == 0;

}  // namespace

void parallel_for(int workers, Index tasks, const std::function<void(Index, int)>& body) {
  if (std::min<Index>(workers, tasks) <= 1 || threads_lost || !watching_forks) {
    for (Index task = 0; task < tasks; ++task) body(task, 0);
    return;
  }
  std::atomic<Index> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
#pragma omp parallel num_threads(static_cast<int>(std::min<Index>(workers, tasks)))
  try {
    for (Index task = next++; task < tasks; task = next++) body(task, omp_get_thread_num());
  } catch (...) {
    next = tasks;
    if (!failed.test_and_set()) failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_ranges(int workers, Index count, const std::function<void(Index, Index, int)>& body) {
  if (workers == 1) return body(0, count, 0);
  // Several each, so that a thread which is held up does not leave the others idle.
  constexpr Index ranges_for_worker = 8;
  const Index length = std::max<Index>(ceil_div(count, ranges_for_worker * workers), 1);
  parallel_for(workers, ceil_div(count, length), [&](Index task, int worker) {
    body(task * length, std::min(count, (task + 1) * length), worker);
  });
}

}  // namespace diatile::detail::cpu
