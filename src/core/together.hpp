// What all ranks of a team do at once. Each must make the same calls in the same order.
#pragma once

#include <cstring>
#include <functional>
#include <type_traits>

#include "diatile/team.hpp"
#include "diatile/view.hpp"

namespace diatile::detail {

/// Runs `body` on every rank. If it throws on any, it throws on all: the lowest such rank's error,
/// with its type. Between the calls below, a rank may throw at any time. With no team it only runs.
void together(Team* team, const std::function<void()>& body);

/// Merges every rank's message in a fixed tree, with lower ranks on the left, and gives all ranks
/// the result. Only within `together`.
void merge_messages(
    Team& team, Team::Message& message,
    const std::function<void(Team::Message& left, const Team::Message& right)>& merge);

/// Throws ValueError unless two ranks' messages are equally long.
void check_same_size(const Team::Message& left, const Team::Message& right);

/// The same for each of a list of values, with `merge(left, right)` changing the left one.
template <class Value, class Merge>
void merge_values(Team* team, std::span<Value> values, const Merge& merge) {
  static_assert(std::is_trivially_copyable_v<Value>);
  if (team == nullptr) return;
  const std::span bytes = std::as_writable_bytes(values);
  Team::Message message(bytes.begin(), bytes.end());
  merge_messages(*team, message, [&](Team::Message& left, const Team::Message& right) {
    check_same_size(left, right);
    for (std::size_t at = 0; at < left.size(); at += sizeof(Value)) {
      Value sum, term;
      std::memcpy(&sum, &left[at], sizeof(Value));
      std::memcpy(&term, &right[at], sizeof(Value));
      merge(sum, term);
      std::memcpy(&left[at], &sum, sizeof(Value));
    }
  });
  std::copy(message.begin(), message.end(), bytes.begin());
}

/// Gives every rank the values of rank 0.
template <class Value>
void take_from_first(Team* team, std::span<Value> values) {
  merge_values(team, values, [](Value& /*first*/, const Value& /*other*/) {});
}

/// A rank's even share of `count` items: the first, and the end.
inline std::pair<Index, Index> share_of(const Team* team, Index count) {
  if (team == nullptr) return {0, count};
  const auto start = [&](Index rank) {
    return count / team->size() * rank + std::min<Index>(rank, count % team->size());
  };
  return {start(team->rank()), start(team->rank() + 1)};
}

}  // namespace diatile::detail
