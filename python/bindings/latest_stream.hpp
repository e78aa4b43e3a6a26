// Keeps in order the calls of an object that holds GPU memory.
#pragma once

#include <optional>

#include "call.hpp"

namespace diatile::python {

/// Where the object's latest work was queued.
struct LatestStream {
  std::optional<Stream> stream;
  nb::object owner = nb::none();  ///< The library's object, which keeps the handle from reuse.

  /// Calls share memory, so one on another stream must not start before earlier ones have ended.
  void follow(const Call& call) {
    const std::optional<Stream> current = call.stream();
    if (current == stream || call.is_captured()) return;
    const Adapter& adapter = call.lead().adapter();
    if (stream) adapter("wait_for", owner);
    owner = current ? adapter("stream_object", call.lead().device().index()) : nb::none();
    stream = current;
  }
};

}  // namespace diatile::python
