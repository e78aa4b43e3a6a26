#include <fplll/wrapper.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>

#include "lll_entries.hpp"
#include "lll_peers.hpp"

namespace diatile::bench {
namespace {

template <class Entry>
double fplll_reduce_one(const ConstView& basis, const View& out, fplll::LLLMethod method) {
  const auto rows = static_cast<int>(basis.extent(0));
  const auto columns = static_cast<int>(basis.extent(1));
  fplll::ZZ_mat<Entry> matrix(rows, columns);
  fplll::Z_NR<mpz_t> value;
  for (int place = 0; place < rows * columns; ++place) {
    read_entry(value.get_data(), basis, place);
    matrix[place / columns][place % columns] = value.get_data();
  }

  const auto start = std::chrono::steady_clock::now();
  const int status = fplll::lll_reduction(matrix, fplll::LLL_DEF_DELTA, fplll::LLL_DEF_ETA, method);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  // What the fast method leaves when it gives up is judged like any other result.
  if (status != fplll::RED_SUCCESS && method == fplll::LM_WRAPPER) {
    detail::fail("fplll failed: {}", fplll::RED_STATUS_STR[status]);
  }

  for (int place = 0; place < rows * columns; ++place) {
    matrix[place / columns][place % columns].get_mpz(value.get_data());
    write_entry(value.get_data(), out, place);
  }
  return time.count();
}

}  // namespace

// The time is that of the thread which reduced for longest.
double fplll_reduce(const ConstView& bases, const View& out, int threads, bool is_fast) {
  std::atomic<Index> next = 0;
  const auto work = [&] {
    double seconds = 0;
    for (Index i = 0; (i = next++) < bases.extent(0);) {
      const ConstView basis = bases.selected(0, i);
      seconds += is_fast ? fplll_reduce_one<long>(basis, out.selected(0, i), fplll::LM_FAST)
                         : fplll_reduce_one<mpz_t>(basis, out.selected(0, i), fplll::LM_WRAPPER);
    }
    return seconds;
  };
  std::vector<std::future<double>> others;
  for (Index i = 1; i < std::min<Index>(threads, bases.extent(0)); ++i) {
    others.push_back(std::async(std::launch::async, work));
  }
  double longest = work();
  for (std::future<double>& other : others) longest = std::max(longest, other.get());
  return longest;
}

}  // namespace diatile::bench
