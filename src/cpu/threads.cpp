#include "cpu/threads.hpp"

#include <omp.h>
#include <pthread.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <thread>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/operation.hpp"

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

struct Team {
  std::atomic<Index> next = 0;
  std::atomic<int> busy = 0;
  alignas(64) std::atomic<bool> failed = false;  // Read often, so apart from what is written.
  std::exception_ptr failure;
};

thread_local const Team* own_team = nullptr;

// Unwinds the other threads once one has failed.
struct Abandoned {};

void work(Team& team, Index tasks, const std::function<void(Index, int)>& body) {
  const Team* const outer = std::exchange(own_team, &team);
  ++team.busy;
  try {
    for (Index task = team.next++; task < tasks; task = team.next++) {
      checkpoint();
      body(task, omp_get_thread_num());
    }
    --team.busy;
    // Only the caller's thread can poll, which it could not do at the barrier.
    while (Operation::is_long() && team.busy > 0) {
      checkpoint();
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  } catch (...) {
    if (!team.failed.exchange(true)) team.failure = std::current_exception();
  }
  own_team = outer;
}

}  // namespace

void checkpoint() {
  if (own_team != nullptr && own_team->failed) throw Abandoned{};
  Operation::poll();
}

void parallel_for(int workers, Index tasks, const std::function<void(Index, int)>& body) {
  if (std::min<Index>(workers, tasks) <= 1 || threads_lost || !watching_forks) {
    for (Index task = 0; task < tasks; ++task) {
      checkpoint();
      body(task, 0);
    }
    return;
  }
  Team team;
#pragma omp parallel num_threads(static_cast<int>(std::min<Index>(workers, tasks)))
  work(team, tasks, body);
  if (team.failure) std::rethrow_exception(team.failure);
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
