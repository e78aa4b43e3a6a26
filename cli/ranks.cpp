// Each rank tells rank 0 how it ended, and waits to hear how the job did. A rank that fails may
// leave the others waiting for it, so rank 0 also listens whenever it waits.
#include "cli/ranks.hpp"

#include <chrono>
#include <cstdlib>
#include <thread>

#include "core/parcel.hpp"
#include "core/together.hpp"
#include "io/input_file.hpp"
#include "io/lines.hpp"
#include "io/output_file.hpp"

namespace diatile::cli {
namespace {

// Ranks with jobs of their own would otherwise mix their results.
void check_same_arguments(Team& team, std::span<const char* const> arguments) {
  detail::Parcel words;
  for (const char* const word : arguments) words.put(std::string(word));
  Team::Message message = words.message();
  detail::together(&team, [&] {
    detail::merge_messages(team, message, [](const auto& left, const auto& right) {
      if (left == right) return;
      io::fail(
          "the ranks were given different arguments; if each has a job of its own, set "
          "DIATILE_ALONE=1");
    });
  });
}

// An error that is not rank 0's own starts with its rank, once.
std::string with_rank(int rank, std::string_view error) {
  if (error.empty() || io::consume(error, "rank 0: ") || rank == 0 || error.starts_with("rank ")) {
    return std::string(error);
  }
  return fmt::format("rank {}: {}", rank, error);
}

}  // namespace

Ranks::Ranks(Console& console) : console_(console), launch_(find_launch()) {
  if (!launch_ || launch_->rank == 0) return;
  keep_silent();
  io::leave_outputs_untried();
}

void Ranks::join(std::span<const char* const> arguments) {
  if (!launch_) return;
  try {
    world_ = start_world(*launch_, [this] { stop_if_any_failed(); });
  } catch (const ValueError& error) {
    refusal_ = error.what();  // It can wait, since --help needs no MPI.
    return;
  }
  check_same_arguments(world_->team(), arguments);
}

void Ranks::share(const Command& command, Settings& settings) {
  if (refusal_) throw ValueError(*refusal_);
  if (!world_ || world_->team().size() == 1) return;
  settings.team = &world_->team();
  settings.rank_on_node = world_->rank_on_node();
  if (std::getenv("OMP_NUM_THREADS") == nullptr)
    settings.default_threads = world_->share_of_cores();
  console_.set_ranks(settings.team->size());
  io::share_inputs();
  if (!command.splits) refuse_several_ranks(settings, command.name);
}

ExitStatus Ranks::end(const Ending& own) {
  if (!world_) {
    if (!own.error.empty()) console_.error(own.error);
    // A launcher that saw another rank fail might end rank 0 before it has said why.
    return refusal_ && launch_ && launch_->rank != 0 ? ExitStatus::done : own.status;
  }
  Team& channel = world_->back_channel();
  if (channel.rank() == 0) {
    ending_ = {own.status, with_rank(0, own.error)};
    return end_for_all();
  }
  detail::Parcel parcel;
  parcel.put(own.status, own.error);
  channel.send(0, parcel.message());
  ExitStatus status{};
  detail::Parcel(channel.receive(0)).take(status);
  world_.reset();
  return status;
}

// The first error is kept.
void Ranks::hear_endings() {
  Team& channel = world_->back_channel();
  while (const std::optional<int> rank = channel.waiting()) {
    Ending heard;
    detail::Parcel(channel.receive(*rank)).take(heard.status, heard.error);
    ++ended_;
    if (ending_.error.empty() && !heard.error.empty()) {
      ending_ = {heard.status, with_rank(*rank, heard.error)};
    }
  }
}

// It cannot unwind, since MPI may hold the buffers of the call that waits.
void Ranks::stop_if_any_failed() {
  if (world_->team().rank() != 0) return;
  hear_endings();
  if (ending_.error.empty()) return;
  io::remove_unfinished_files();
  std::_Exit(static_cast<int>(end_for_all()));
}

// Ranks that are still at work after an error are ended by force.
ExitStatus Ranks::end_for_all() {
  using namespace std::chrono_literals;
  Team& channel = world_->back_channel();
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  const auto have_all_ended = [&] { return ended_ == channel.size() - 1; };
  for (hear_endings(); !have_all_ended(); hear_endings()) {
    if (!ending_.error.empty() && std::chrono::steady_clock::now() > deadline) break;
    std::this_thread::sleep_for(1ms);
  }
  if (!ending_.error.empty()) console_.error(ending_.error);
  if (!have_all_ended()) {
    world_->abort(static_cast<int>(ending_.status));
    std::_Exit(static_cast<int>(ending_.status));
  }
  for (int rank = 1; rank < channel.size(); ++rank) {
    channel.send(rank, std::as_bytes(std::span(&ending_.status, 1)));
  }
  world_.reset();
  return ending_.status;
}

// A folder of one name may be each machine's own.
void check_same_inputs(Team* team) {
  if (team == nullptr) return;
  std::vector<std::string> paths;
  std::vector<std::size_t> fingerprints;
  for (const auto& [path, fingerprint] : io::input_fingerprints()) {
    paths.push_back(path);
    fingerprints.push_back(fingerprint);
  }
  detail::Parcel parcel;
  parcel.put(paths, fingerprints);
  Team::Message message = parcel.message();
  detail::together(team, [&] {
    detail::merge_messages(*team, message, [](const auto& /*first*/, const auto& /*other*/) {});
    detail::Parcel(message).take(paths, fingerprints);
    for (std::size_t k = 0; k < paths.size(); ++k) {
      const auto own = io::input_fingerprints().find(paths[k]);
      if (own == io::input_fingerprints().end() || own->second == fingerprints[k]) continue;
      io::fail("{}: this file is not the same as the one that rank 0 sees", own->first);
    }
  });
}

void refuse_several_ranks(const Settings& settings, std::string_view what) {
  if (settings.team == nullptr) return;
  io::fail(
      "{} cannot be split over {} ranks; start one process. Ranks can share gram, lstsq, a batch "
      "of lll, and a sweep or the trials of pattern",
      what, settings.team->size());
}

}  // namespace diatile::cli
