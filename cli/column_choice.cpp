#include "cli/column_choice.hpp"

#include <algorithm>
#include <set>

#include "io/columns.hpp"

namespace diatile::cli {
namespace {

bool includes(const Places& places, std::size_t place) {
  return std::ranges::find(places, place) != places.end();
}

// With `job`, for its slabs: columns that are side by side then stay where they are.
Variables picked(const Variables& from, const Places& places, Job* job) {
  const auto is_apart = [](std::size_t place, std::size_t next) { return next != place + 1; };
  if (job != nullptr && !places.empty() &&
      std::ranges::adjacent_find(places, is_apart) == places.end()) {
    const auto first = static_cast<Index>(places[0]), end = first + std::ssize(places);
    const ConstView part = from.values.view().sliced(1, first, end);
    const View shared(part.device(), const_cast<void*>(part.data()), part.dtype(), part.shape(),
                      part.strides());
    return {from.file,
            Array(shared, from.owner),
            {from.names.begin() + first, from.names.begin() + end},
            from.is_text,
            places.size() == 1};
  }
  const DType type = from.values.dtype();
  if (job != nullptr) {
    MemoryUse use = memory_of_array("a copy of columns", type, {from.rows(), std::ssize(places)});
    use.why_whole = "they are not side by side, so put the response and the weights first or last";
    job->check_fits({use});
  }
  Variables some{from.file,
                 Array(type, {from.rows(), std::ssize(places)}, Order::column_major),
                 {},
                 from.is_text,
                 places.size() == 1};
  Context host;
  detail::streaming::Access in_memory;
  detail::streaming::Access& access = job != nullptr ? job->access() : in_memory;
  // A few rows at a time, which stay in the cache for all of the columns.
  const Index step =
      std::max<Index>((Index{1} << 20) / std::max<Index>(from.columns() * type.size, 1), 1);
  for (Index first = 0; first < from.rows(); first += step) {
    const Index end = std::min(first + step, from.rows());
    for (Index k = 0; k < std::ssize(places); ++k) {
      access.read(
          host, from.values.view().selected(1, static_cast<Index>(places[k])).sliced(0, first, end),
          some.values.view().selected(1, k).sliced(0, first, end));
    }
  }
  for (const std::size_t place : places) some.names.push_back(from.names[place]);
  return some;
}

}  // namespace

ColumnChoice::ColumnChoice(const ObservationFiles& files, const Places& candidates,
                           const std::function<std::size_t(const std::string&)>& place_of) {
  const auto places_in = [&](std::string_view flag, const std::string& text) {
    const io::Columns columns = io::parse_columns(flag, text);
    Places places;
    for (const std::string& name : columns.names) places.push_back(place_of(name));
    for (const std::size_t place : columns.places) {
      places.push_back(place_of(std::to_string(place + 1)));
    }
    return places;
  };
  responses = places_in("--response", *files.response);
  predictors = files.columns ? places_in("--columns", *files.columns) : candidates;
  const auto dropped =
      std::erase_if(predictors, [&](std::size_t place) { return includes(responses, place); });
  if (files.columns && dropped > 0) io::fail("--columns must leave out the response");
  if (!files.weight_column) return;
  weights = places_in("--weight-column", *files.weight_column);
  if (weights.size() != 1)
    io::fail("--weight-column names {} columns, but takes one", weights.size());
  if (!files.columns) std::erase(predictors, weights[0]);
}

Places ColumnChoice::used() const {
  std::set<std::size_t> all;
  for (const Places* some : {&responses, &predictors, &weights})
    all.insert(some->begin(), some->end());
  return {all.begin(), all.end()};
}

Observations ColumnChoice::taken_from(const Variables& table, const Places& held, Job* job) const {
  const auto take = [&](Places places) {
    for (std::size_t& place : places) place = std::ranges::lower_bound(held, place) - held.begin();
    return picked(table, places, job);
  };
  Observations all{take(predictors), take(responses), {}, {}};
  if (!weights.empty()) all.weights = take(weights);
  return all;
}

}  // namespace diatile::cli
