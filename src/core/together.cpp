#include "core/together.hpp"

#include <array>
#include <exception>
#include <new>

#include "core/fail.hpp"

namespace diatile::detail {
namespace {

// The last byte of every message.
enum class Fate : std::uint8_t { sound, value, type, memory, device };

// An error that the ranks have already agreed on.
struct Agreed {
  Fate fate;
  std::string message;
};

Fate fate_of(const Team::Message& message) { return static_cast<Fate>(message.back()); }

Team::Message failure_message(Fate fate, std::string_view text) {
  const std::span bytes = std::as_bytes(std::span(text));
  Team::Message message(bytes.begin(), bytes.end());
  message.push_back(static_cast<std::byte>(fate));
  return message;
}

// Only in a handler.
Team::Message current_failure(const Team& team) {
  const auto named = [&](Fate fate, const char* text) {
    return failure_message(fate, fmt::format("rank {}: {}", team.rank(), text));
  };
  try {
    throw;
  } catch (const ValueError& error) {
    return named(Fate::value, error.what());
  } catch (const TypeError& error) {
    return named(Fate::type, error.what());
  } catch (const MemoryError& error) {
    return named(Fate::memory, error.what());
  } catch (const std::bad_alloc&) {
    return named(Fate::memory, "out of memory");
  } catch (const std::exception& error) {
    return named(Fate::device, error.what());
  } catch (...) {
    return named(Fate::device, "the work was abandoned");
  }
}

// Up a binomial tree and down again. A failure takes the place of whatever it meets.
void exchange(Team& team, Team::Message& message,
              const std::function<void(Team::Message&, const Team::Message&)>& merge) {
  const int rank = team.rank();
  int step = 1;
  for (; step < team.size() && (rank & step) == 0; step *= 2) {
    if (rank + step >= team.size()) continue;
    Team::Message other = team.receive(rank + step);
    if (fate_of(message) != Fate::sound) continue;
    if (fate_of(other) != Fate::sound) {
      message = std::move(other);
      continue;
    }
    message.pop_back();
    other.pop_back();
    try {
      merge(message, other);
      message.push_back(static_cast<std::byte>(Fate::sound));
    } catch (...) {
      message = current_failure(team);
    }
  }
  if (rank != 0) {
    team.send(rank - step, message);
    message = team.receive(rank - step);
  }
  for (step /= 2; step > 0; step /= 2) {
    if (rank + step < team.size()) team.send(rank + step, message);
  }
  const Fate fate = fate_of(message);
  message.pop_back();
  if (fate == Fate::sound) return;
  // NOLINTNEXTLINE(bugprone-std-exception-baseclass): no handler but that of `together` may take
  // it.
  throw Agreed{fate, {reinterpret_cast<const char*>(message.data()), message.size()}};
}

}  // namespace

void check_same_size(const Team::Message& left, const Team::Message& right) {
  if (left.size() == right.size()) return;
  fail("the ranks were given different problems: their sums have {} and {} bytes", left.size(),
       right.size());
}

void merge_messages(Team& team, Team::Message& message,
                    const std::function<void(Team::Message&, const Team::Message&)>& merge) {
  message.push_back(static_cast<std::byte>(Fate::sound));
  exchange(team, message, merge);
}

void together(Team* team, const std::function<void()>& body) {
  if (team == nullptr) return body();
  try {
    Team::Message last{static_cast<std::byte>(Fate::sound)};
    try {
      body();
    } catch (const Agreed&) {
      throw;
    } catch (...) {
      last = current_failure(*team);
    }
    exchange(*team, last, check_same_size);
  } catch (const Agreed& agreed) {
    if (agreed.fate == Fate::value) throw ValueError(agreed.message);
    if (agreed.fate == Fate::type) throw TypeError(agreed.message);
    if (agreed.fate == Fate::memory) throw MemoryError(agreed.message);
    throw DeviceError(agreed.message);
  }
}

}  // namespace diatile::detail
