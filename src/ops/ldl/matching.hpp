// Rows whose largest entries are alike can still lean on too few columns, with all else in them
// tiny, and such a matrix looks singular. The Hungarian method shifts the scales until each row has
// a heavy entry in a column of its own. It is written once, for a team of threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "core/host_device.hpp"

namespace diatile::detail::ldl {

/// An entry's depth is how many bits it lies below the largest. Down to here it is usually heavy
/// enough, so that most matrices are left as they are.
inline constexpr int usual_slack = 6;

/// The depth of zero.
template <class Bits>
inline constexpr Bits bottomless = std::numeric_limits<Bits>::max();

/// The CPU's team. Every thread of a team makes the same calls, and gets the same results.
struct Alone {
  /// Merges `term(i)` for each i below n.
  template <class Term>
  static auto sum(int n, const Term& term) {
    decltype(term(0)) total{};
    for (int i = 0; i < n; ++i) total.merge(term(i));
    return total;
  }
  template <class Body>
  static void each(int n, const Body& body) {
    for (int i = 0; i < n; ++i) body(i);
  }
  /// The least i that passes, or n.
  template <class Test>
  static int first(int n, const Test& passes) {
    int i = 0;
    while (i < n && !passes(i)) ++i;
    return i;
  }
};

/// What a matching keeps of a row, and of the column with the same number.
template <class Bits>
struct MatchedLine {
  enum class Mark : std::uint8_t { open, reached, closed };

  Bits row_lift, column_lift;
  Bits distance;      ///< Of the column, in a search.
  int owner;          ///< The row that has the column.
  int before;         ///< The column that the search came from.
  std::uint8_t hops;  ///< Of the way there, up to 100.
  Mark mark;
  bool is_single;    ///< The row has no column yet.
  bool is_left_out;  ///< Zeros leave it none.
};

/// `depth(i, j)` is that of an entry of a symmetric matrix, which is heavy down to `slack`. `lines`
/// has room for n.
template <class Bits, class Team, class Depth>
class Matching {
 public:
  using Line = MatchedLine<Bits>;

  DIATILE_HOST_DEVICE Matching(const Team& team, int n, const Depth& depth, int slack, Line* lines)
      : team_(team), depth_(depth), lines_(lines), n_(n), slack_(slack) {}

  /// Says whether the scales must change. It gives up, and says no, once its searches have read
  /// `most_reads` rows.
  DIATILE_HOST_DEVICE bool run(std::int64_t most_reads) {
    reads_left_ = most_reads;
    // Without the rows that find no column, and their columns, the rest have one each.
    DIATILE_ROLLED
    for (int attempt = 0; attempt < 2; ++attempt) {
      has_lifted_ = has_left_out_ = false;
      int singles = take_diagonal(attempt > 0);
      if (singles > 0) singles = pair_at_once(singles);
      if (singles > 0) singles = pair_in_turn(singles);
      DIATILE_ROLLED
      for (int row = 0; singles > 0 && reads_left_ >= 0; ++row) {
        if (!lines_[row].is_single) continue;
        search_from(row);
        --singles;
      }
      if (reads_left_ < 0) return false;
      if (has_left_out_) continue;
      if (has_lifted_ && attempt > 0) lift_the_left_out();
      return has_lifted_;
    }
    return false;
  }

  /// The bits to raise row and column i by, if `run` said so.
  [[nodiscard]] DIATILE_HOST_DEVICE Bits lift(int i) const {
    return (lines_[i].row_lift + lines_[i].column_lift) >> 1;
  }

 private:
  using Mark = typename Line::Mark;
  static constexpr int none = -1;

  struct Count {
    int value = 0;

    constexpr void merge(const Count& other) { value += other.value; }
  };

  struct Nearest {
    Bits distance = bottomless<Bits>;
    int rank = 0;  // column + n·hops, with none for a free column, which ends the search.

    constexpr void merge(const Nearest& other) {
      if (other.distance < distance || (other.distance == distance && other.rank < rank)) {
        *this = other;
      }
    }
  };

  [[nodiscard]] DIATILE_HOST_DEVICE bool is_heavy(int i, int j) const {
    return depth_(i, j) <= slack_;
  }
  [[nodiscard]] DIATILE_HOST_DEVICE int wrapped(int i) const { return i < n_ ? i : i - n_; }

  // This and the next two give the number of rows that are still single.
  DIATILE_HOST_DEVICE int take_diagonal(bool leaves_out) {
    const auto take = [&](int i) {
      const bool is_out = leaves_out && lines_[i].is_left_out;
      const bool is_single = !is_out && !is_heavy(i, i);
      const int owner = is_out || is_single ? none : i;
      lines_[i] =
          Line{0, 0, 0, owner, none, 0, is_out ? Mark::closed : Mark::open, is_single, is_out};
      return Count{is_single ? 1 : 0};
    };
    return team_.sum(n_, take).value;
  }

  // Each single row tries the column a fixed way on, so no two want the same. The first way takes a
  // block of constraints to as many unknowns.
  DIATILE_HOST_DEVICE int pair_at_once(int singles) {
    const int first_way = singles;
    DIATILE_ROLLED
    for (int way = first_way, before = n_; way < n_ && singles > 0 && singles < before; ++way) {
      team_.each(n_, [&](int i) {
        const int j = wrapped(i + way);
        lines_[i].before = lines_[i].is_single && lines_[j].owner == j && is_heavy(i, j) ? j : none;
      });
      const auto take = [&](int i) {
        if (lines_[i].before != none) pair(i, lines_[i].before);
        return Count{lines_[i].before != none ? 1 : 0};
      };
      before = singles;
      singles -= team_.sum(n_, take).value;
    }
    return singles;
  }

  // Each looks on from where the last one stopped, which is where a banded matrix has its entries.
  DIATILE_HOST_DEVICE int pair_in_turn(int singles) {
    int from = 0;
    DIATILE_ROLLED
    for (int i = 0; i < n_ && singles > 0; ++i) {
      if (!lines_[i].is_single) continue;
      const int way = team_.first(n_, [&](int step) {
        const int j = wrapped(from + step);
        return is_heavy(i, j) && (lines_[j].is_single || lines_[j].owner == j);
      });
      if (way == n_) continue;
      from = wrapped(from + way);
      singles -= lines_[from].is_single ? 2 : 1;
      team_.each(1, [&](int /*only*/) { pair(i, from); });
    }
    return singles;
  }

  DIATILE_HOST_DEVICE void pair(int i, int j) const {
    lines_[i].owner = j;
    lines_[j].owner = i;
    lines_[i].is_single = lines_[j].is_single = false;
  }

  // Dijkstra's search for a free column, where an entry costs its depth. The last one need only
  // become heavy, which keeps most searches short.
  DIATILE_HOST_DEVICE void search_from(int start) {
    team_.each(n_, [&](int j) { lines_[j].distance = bottomless<Bits>; });
    int column = none;
    Bits so_far = 0;
    DIATILE_ROLLED
    for (int row = start; row != none; row = lines_[column].owner) {
      if (--reads_left_ < 0) return;
      const Nearest nearest = read_row(row, column, so_far);
      if (nearest.distance == bottomless<Bits>) return leave_out(start);
      column = nearest.rank % n_;
      so_far = nearest.distance;
    }
    has_lifted_ = has_lifted_ || so_far > 0;
    team_.each(n_, [&](int j) {
      Line& line = lines_[j];
      if (line.mark != Mark::reached) return;
      line.mark = Mark::open;
      line.column_lift -= so_far - line.distance;
      lines_[line.owner].row_lift += so_far - line.distance;
    });
    team_.each(1, [&](int /*only*/) {
      lines_[start].row_lift += so_far;
      DIATILE_ROLLED
      for (int j = column; j != none; j = lines_[j].before) {
        lines_[j].owner = lines_[j].before == none ? start : lines_[lines_[j].before].owner;
      }
    });
  }

  // The search has come to `row` through `column`.
  [[nodiscard]] DIATILE_HOST_DEVICE Nearest read_row(int row, int column, Bits so_far) const {
    const Bits row_lift = lines_[row].row_lift;
    const int hops = column == none ? 1 : std::min(lines_[column].hops + 1, 100);
    return team_.sum(n_, [&](int j) {
      const Bits depth = depth_(row, j);
      Line& line = lines_[j];
      if (j == column) line.mark = Mark::reached;
      if (line.mark != Mark::open) return Nearest{};
      const bool is_free = line.owner == none;
      if (depth != bottomless<Bits>) {
        const Bits lifted = depth - row_lift - line.column_lift;
        const Bits distance = so_far + std::max<Bits>(lifted - (is_free ? slack_ : 0), 0);
        if (distance < line.distance) {
          line.distance = distance;
          line.before = column;
          line.hops = static_cast<std::uint8_t>(hops);
        }
      }
      return Nearest{line.distance, is_free ? j : j + n_ * line.hops};
    });
  }

  // What this search reached leads no later one to a free column either.
  DIATILE_HOST_DEVICE void leave_out(int row) {
    has_left_out_ = true;
    team_.each(n_, [&](int j) {
      if (lines_[j].mark == Mark::reached) lines_[j].mark = Mark::closed;
      if (j == row) lines_[j].is_left_out = true;
    });
  }

  // Their entries are all in the columns of the others.
  DIATILE_HOST_DEVICE void lift_the_left_out() const {
    DIATILE_ROLLED
    for (int i = 0; i < n_; ++i) {
      if (!lines_[i].is_left_out) continue;
      const Nearest top = team_.sum(n_, [&](int j) {
        const Bits depth = depth_(i, j);
        return depth == bottomless<Bits> || lines_[j].is_left_out ? Nearest{}
                                                                  : Nearest{depth - lift(j), j};
      });
      if (top.distance == bottomless<Bits>) continue;
      team_.each(1, [&](int /*only*/) { lines_[i].row_lift = 2 * top.distance; });
    }
  }

  Team team_;
  Depth depth_;
  Line* lines_;
  int n_, slack_;
  std::int64_t reads_left_ = 0;
  bool has_lifted_ = false, has_left_out_ = false;
};

}  // namespace diatile::detail::ldl
