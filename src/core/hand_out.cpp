#include "core/hand_out.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <limits>
#include <mutex>
#include <thread>

#include "core/together.hpp"

namespace diatile::detail {
namespace {

// Items for one rank. None tell it to stop.
struct Lot {
  Index first = 0, end = 0;

  [[nodiscard]] Index size() const { return end - first; }
};

// Does one rank's lots. They double until asking for one costs little beside it, and for as long as
// that makes each item faster, as it does until the threads or the GPU are full.
class Hand {
 public:
  explicit Hand(const Chores& chores) : chores_(chores) {}

  // The lot, its results, and the size that is wanted next; or after an error, nothing.
  Parcel work_on(const Lot& lot) {
    constexpr double long_enough_seconds = 0.1;
    constexpr double clear_gain = 0.7;
    try {
      Parcel parcel;
      const auto start = std::chrono::steady_clock::now();
      parcel.put(lot);
      chores_.work(lot.first, lot.end, parcel);
      const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
      const double pace = elapsed.count() / static_cast<double>(lot.size());
      const bool grows = elapsed.count() < long_enough_seconds || pace < clear_gain * best_pace_;
      best_pace_ = std::min(best_pace_, pace);
      parcel.put(lot.size() * (grows ? 2 : 1));
      return parcel;
    } catch (...) {
      error_ = std::current_exception();
      return {};
    }
  }

  void throw_if_failed() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  const Chores& chores_;
  double best_pace_ = std::numeric_limits<double>::infinity();  // Seconds for an item.
  std::exception_ptr error_;
};

// The hand of rank 0, on its own thread.
class OwnHand {
 public:
  explicit OwnHand(Hand& hand) : thread_([this, &hand] { serve(hand); }) {}
  OwnHand(const OwnHand&) = delete;
  OwnHand& operator=(const OwnHand&) = delete;
  ~OwnHand() {
    give({});
    thread_.join();
  }

  void give(const Lot& lot) { post(lot_, lot); }

  std::optional<Parcel> results_within(std::chrono::microseconds time) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, time, [this] { return results_.has_value(); });
    return std::exchange(results_, std::nullopt);
  }

 private:
  template <class Value>
  void post(std::optional<Value>& box, Value value) {
    {
      const std::scoped_lock lock(mutex_);
      box = std::move(value);
    }
    changed_.notify_all();
  }

  Lot next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return lot_.has_value(); });
    return std::exchange(lot_, std::nullopt).value_or(Lot{});
  }

  void serve(Hand& hand) {
    for (Lot lot = next(); lot.size() > 0; lot = next()) post(results_, hand.work_on(lot));
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Lot> lot_;
  std::optional<Parcel> results_;
  std::thread thread_;
};

class Dealer {
 public:
  Dealer(Team& team, const Chores& chores, Hand& hand) : team_(team), chores_(chores), own_(hand) {}

  bool run() {
    // The longest that a rank waits for an answer. Waking this often takes about 1% of a core.
    constexpr std::chrono::microseconds nap{2000};
    for (int rank = 0; rank < team_.size(); ++rank) deal(rank, 1);
    while (busy_ > 0) {
      const std::optional<int> rank = team_.waiting();
      if (rank) collect(*rank, Parcel(team_.receive(*rank)));
      if (auto results = own_.results_within(rank ? 0 * nap : nap)) collect(0, *std::move(results));
    }
    // Only now, or a rank's next message, which belongs to the caller, would be taken for results.
    for (int rank = 1; rank < team_.size(); ++rank) give(rank, {});
    if (error_) std::rethrow_exception(error_);
    return kept_ == chores_.count;
  }

 private:
  void give(int rank, const Lot& lot) {
    rank == 0 ? own_.give(lot) : team_.send(rank, std::as_bytes(std::span(&lot, 1)));
  }

  // Lots shrink toward the end, so that the ranks finish together.
  void deal(int rank, Index wanted) {
    const Index left = chores_.count - dealt_;
    if (left == 0 || has_failed_) return;
    const Index size = std::clamp<Index>(left / team_.size() / 2, 1, wanted);
    give(rank, {dealt_, dealt_ + size});
    dealt_ += size;
    ++busy_;
  }

  void collect(int rank, Parcel results) {
    --busy_;
    has_failed_ = has_failed_ || results.message().empty();
    if (has_failed_) return;
    // The rank goes on while its results are stored.
    Index wanted = 1;
    std::memcpy(&wanted, std::span(results.message()).last(sizeof(wanted)).data(), sizeof(wanted));
    deal(rank, wanted);
    try {
      Lot lot;
      results.take(lot);
      chores_.keep(lot.first, lot.end, results);
      kept_ += lot.size();
      if (chores_.progress) {
        chores_.progress(static_cast<double>(kept_) / static_cast<double>(chores_.count));
      }
    } catch (...) {
      error_ = std::current_exception();
      has_failed_ = true;
    }
  }

  Team& team_;
  const Chores& chores_;
  OwnHand own_;
  Index dealt_ = 0, kept_ = 0;
  int busy_ = 0;
  bool has_failed_ = false;
  std::exception_ptr error_;
};

void work_for_dealer(Team& team, Hand& hand) {
  while (true) {
    Lot lot;
    Parcel(team.receive(0)).take(lot);
    if (lot.size() == 0) return;
    team.send(0, hand.work_on(lot).message());
  }
}

}  // namespace

bool hand_out(Team& team, const Chores& chores) {
  // This also meets any rank that has failed already, and so will take no lot.
  Index count = chores.count;
  merge_values(&team, std::span(&count, 1), [](Index left, Index right) {
    if (left == right) return;
    fail("the ranks were given different problems, of {} and {} items", left, right);
  });
  Hand hand(chores);
  const bool has_all = team.rank() == 0 && Dealer(team, chores, hand).run();
  if (team.rank() != 0) work_for_dealer(team, hand);
  hand.throw_if_failed();
  return has_all;
}

}  // namespace diatile::detail
