// The memory that work in slabs takes, and gram and lstsq over a team of threads. The shapes and
// layouts are swept in tests/python/test_streaming.py.
#include <gmock/gmock.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "harness/allocator.hpp"
#include "harness/devices.hpp"

namespace diatile::test {
namespace {

DIATILE_ON_EACH_DEVICE(Streamed);

// Row i is (1, i mod 7, i mod 5).
std::vector<double> table_rows(Index first, Index end) {
  std::vector<double> rows;
  for (Index i = first; i < end; ++i) {
    rows.insert(rows.end(), {1, static_cast<double>(i % 7), static_cast<double>(i % 5)});
  }
  return rows;
}

std::array<double, 9> plain_gram(const std::vector<double>& rows) {
  std::array<double, 9> g{};
  for (std::size_t at = 0; at < rows.size(); at += 3) {
    for (std::size_t k = 0; k < g.size(); ++k) g[k] += rows[at + k / 3] * rows[at + k % 3];
  }
  return g;
}

ConstView as_table(const std::vector<double>& rows) {
  return matrix_view(Device::cpu(), rows.data(), std::ssize(rows) / 3, 3);
}

TEST_P(Streamed, QuickSlabsStayWithinTheirLimit) {
  constexpr std::size_t limit = 1 << 20;
  const auto allocator = std::make_shared<CountingAllocator>(device());
  Context context(device(), {.workspace_limit = limit, .allocator = allocator});
  const std::vector<double> rows = table_rows(0, 200'003);
  const ConstView x = as_table(rows);

  std::array<double, 9> g{};
  streamed::gram(context, x, {}, matrix_view(Device::cpu(), g.data(), 3, 3), {}, limit);
  EXPECT_EQ(g, plain_gram(rows));

  std::vector<double> turned(rows.size());
  streamed::transpose(context, x, matrix_view(Device::cpu(), turned.data(), 3, 200'003), {}, limit);
  EXPECT_EQ(turned[2 * 200'003 - 1], 200'002 % 7);
  EXPECT_EQ(turned.back(), 200'002 % 5);
  EXPECT_LE(allocator->peak_bytes, 2 * limit);

  std::array<double, 3> beta{};
  const LstsqSummary summary = streamed::lstsq(
      context, x, x.selected(1, 1), {}, vector_view(Device::cpu(), beta.data(), 3), {}, limit);
  EXPECT_EQ(summary.status, LstsqStatus::ok);
  EXPECT_THAT(beta, testing::ElementsAre(0, 1, 0));
  // Its buffer of columns is as large as the workspace.
  EXPECT_LE(allocator->peak_bytes, 3 * limit);
}

struct Mailboxes {
  std::mutex mutex;
  std::condition_variable arrived;
  std::map<std::pair<int, int>, std::deque<Team::Message>> by_route;
};

class ThreadTeam final : public Team {
 public:
  ThreadTeam(Mailboxes& boxes, int rank, int size) : boxes_(boxes), rank_(rank), size_(size) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  std::optional<int> waiting() override { return {}; }

  void send(int to, std::span<const std::byte> message) override {
    const std::scoped_lock lock(boxes_.mutex);
    boxes_.by_route[{rank_, to}].emplace_back(message.begin(), message.end());
    boxes_.arrived.notify_all();
  }

  Message receive(int from) override {
    std::unique_lock lock(boxes_.mutex);
    std::deque<Message>& box = boxes_.by_route[{from, rank_}];
    boxes_.arrived.wait(lock, [&] { return !box.empty(); });
    Message message = std::move(box.front());
    box.pop_front();
    return message;
  }

 private:
  Mailboxes& boxes_;
  int rank_, size_;
};

// Odd ranks take the CPU, so that on a GPU the team is mixed.
void on_ranks(int size, Device device, const std::function<void(Context&, Team&)>& body) {
  Mailboxes boxes;
  std::vector<std::jthread> threads;
  threads.reserve(size);
  for (int rank = 0; rank < size; ++rank) {
    threads.emplace_back([&, rank] {
      Context context(rank % 2 == 0 ? device : Device::cpu(), {.threads = 1});
      ThreadTeam team(boxes, rank, size);
      body(context, team);
    });
  }
}

TEST_P(Streamed, EveryRankGetsTheSumAndTheFit) {
  for (const int size : {1, 2, 5, 8}) {
    // Rank r has 3000·r rows more than the one before, so rank 0 has none unless it is alone.
    const auto first_of = [&](Index rank) {
      return size == 1 ? 50'000 * rank : 1500 * rank * (rank - 1);
    };
    on_ranks(size, device(), [&](Context& context, Team& team) {
      const std::vector<double> rows = table_rows(first_of(team.rank()), first_of(team.rank() + 1));
      std::array<double, 9> g{};
      gram(context, team, as_table(rows), {}, matrix_view(Device::cpu(), g.data(), 3, 3));
      EXPECT_EQ(g, plain_gram(table_rows(0, first_of(size))));

      const Array x = copy_to(context, as_table(rows), context.device());
      Array beta(context, f64, {3});
      const LstsqSummary summary = lstsq(context, team, x, x.view().selected(1, 2), {}, beta);
      EXPECT_EQ(summary.degrees_of_freedom, first_of(size) - 3);
      const Array found = copy_to(context, beta, Device::cpu());
      EXPECT_THAT(std::vector(found.data<double>(), found.data<double>() + 3),
                  testing::ElementsAre(0, 0, 1));
    });
  }
}

TEST_P(Streamed, OneRanksMistakeIsThrownOnAll) {
  using testing::HasSubstr;
  using testing::ThrowsMessage;
  on_ranks(5, device(), [&](Context& context, Team& team) {
    const std::vector<double> rows = table_rows(0, 100);
    const ConstView x = as_table(rows);
    const bool errs = team.rank() == 3;
    std::array<double, 9> g{};
    const View out = matrix_view(Device::cpu(), g.data(), 3, errs ? 2 : 3);
    EXPECT_THAT([&] { gram(context, team, x, {}, out); },
                ThrowsMessage<ValueError>(HasSubstr("rank 3: gram: g is 3×2")));
    const auto fit = [&] {
      return lstsq(context, team, x, x.selected(1, 1), {}, out.selected(1, 0),
                   {.ridge = errs ? 1.0 : 0.0});
    };
    EXPECT_THAT(fit, ThrowsMessage<ValueError>(HasSubstr("the ranks differ")));
  });
}

}  // namespace
}  // namespace diatile::test
