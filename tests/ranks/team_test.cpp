// Every rank runs each of these.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "core/hand_out.hpp"
#include "core/together.hpp"
#include "diatile/lll.hpp"
#include "diatile/mpi.hpp"

namespace diatile::test {
namespace {

using detail::Chores;
using detail::Parcel;
using testing::HasSubstr;
using testing::ThrowsMessage;

Team::Message message_of(std::size_t size) {
  Team::Message message(size);
  for (std::size_t i = 0; i < size; ++i) message[i] = static_cast<std::byte>(i * 7 % 251);
  return message;
}

bool hand_out_together(Team& team, const Chores& chores) {
  bool has_all = false;
  detail::together(&team, [&] { has_all = detail::hand_out(team, chores); });
  return has_all;
}

void do_nothing(Index /*first*/, Index /*end*/, Parcel& /*parcel*/) {}

TEST(MpiTeam, SendsALongMessageInParts) {
  MpiTeam team(MPI_COMM_WORLD, {.part_bytes = 100'000});
  for (const std::size_t size :
       {0, 1, 16'384, 16'385, 99'999, 100'000, 100'001, 300'000, 1'234'567}) {
    if (team.rank() != 0) team.send(0, message_of(size));
    for (int from = 1; team.rank() == 0 && from < team.size(); ++from) {
      EXPECT_TRUE(team.receive(from) == message_of(size)) << size;
    }
  }
  EXPECT_EQ(team.waiting(), std::nullopt);
  EXPECT_EQ(team.rank_on_node(), team.rank());
}

TEST(MpiTeam, ThrowsTheErrorsOfMpi) {
  MpiTeam team(MPI_COMM_WORLD);
  EXPECT_THAT([&] { team.send(team.size(), {}); },
              ThrowsMessage<DeviceError>(HasSubstr("MPI_Isend failed")));
  EXPECT_THROW(MpiTeam{MPI_COMM_NULL}, ValueError);
}

TEST(HandOut, DoesEachItemOnceAndUsesEveryRank) {
  MpiTeam team(MPI_COMM_WORLD);
  for (const Index count : {0, 1, 2, 1009}) {
    std::vector<int> times(count);
    std::vector<bool> has_worked(team.size());
    const auto work = [&](Index first, Index end, Parcel& parcel) {
      parcel.put(team.rank(), first, end);
    };
    const auto keep = [&](Index first, Index end, Parcel& parcel) {
      int rank = 0;
      std::array<Index, 2> range{};
      parcel.take(rank, range);
      EXPECT_EQ(range, (std::array{first, end}));
      has_worked[rank] = true;
      while (first < end) ++times[first++];
    };
    EXPECT_EQ(hand_out_together(team, {count, work, keep}), team.rank() == 0);
    if (team.rank() != 0) continue;
    EXPECT_THAT(times, testing::Each(1));
    EXPECT_EQ(std::ranges::count(has_worked, true), std::min<Index>(count, team.size()));
  }
}

TEST(HandOut, ThrowsOneRanksErrorOnAll) {
  MpiTeam team(MPI_COMM_WORLD);
  for (int failing = 0; failing < team.size(); ++failing) {
    const auto work = [&](Index, Index, Parcel&) {
      if (team.rank() == failing) throw MemoryError("full");
    };
    EXPECT_THAT([&] { hand_out_together(team, {1000, work, do_nothing}); },
                ThrowsMessage<MemoryError>("rank " + std::to_string(failing) + ": full"));
  }
  const auto stop = [](double) { throw ValueError("stop"); };
  EXPECT_THROW(hand_out_together(team, {1000, do_nothing, do_nothing, stop}), ValueError);
}

TEST(HandOut, RefusesDifferentProblems) {
  MpiTeam team(MPI_COMM_WORLD);
  if (team.size() == 1) GTEST_SKIP() << "it takes two ranks";
  EXPECT_THAT([&] { hand_out_together(team, {5 + team.rank(), do_nothing, do_nothing}); },
              ThrowsMessage<ValueError>(HasSubstr("different problems")));
}

TEST(SharedLll, EqualsOneProcessOnABatchWithGaps) {
  MpiTeam team(MPI_COMM_WORLD);
  Context context(Device::cpu(), {.threads = 1});
  Array entries(dtype_of<std::int64_t>, {5, 9, 4, 6});
  std::mt19937 random(1);
  std::generate_n(entries.data<std::int64_t>(), entries.view().size(), random);
  const auto is_same = [](const ConstView& a, const ConstView& b) {
    return a.dtype() == b.dtype() && a.shape() == b.shape() &&
           std::memcmp(a.data(), b.data(), a.size() * a.dtype().size) == 0;
  };
  for (const Index kept : {9, 7, 1}) {
    const ConstView bases = entries.view().sliced(1, 0, kept);
    const std::optional<Reduction> shared = lll(context, team, bases, {.transform = true});
    EXPECT_EQ(shared.has_value(), team.rank() == 0);
    if (!shared) continue;
    const Reduction alone = lll(context, bases, {.transform = true});
    EXPECT_TRUE(is_same(shared->basis, alone.basis));
    EXPECT_TRUE(is_same(*shared->transform, *alone.transform));
  }
}

}  // namespace
}  // namespace diatile::test

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
