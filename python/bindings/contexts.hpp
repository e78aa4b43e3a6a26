// The contexts behind Python's calls. Each is lent to one call at a time, and kept for the next.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "arguments.hpp"
#include "diatile/context.hpp"

namespace diatile::python {

/// Gives GPU memory from an array library's pool, which lasts until the call ends.
using Supply = std::function<void*(std::size_t bytes)>;

/// For work that does not hold the GIL. It throws what a handler raises, such as KeyboardInterrupt.
void run_signal_handlers();

/// With the GIL held. It throws what the callback raises, and then what a signal's handler does.
void report_progress(nb::handle callback, nb::handle progress);

struct PooledContext;

/// Make and end it with the GIL held, which is what guards the pool.
class Lease {
 public:
  /// With no supply, the context has a workspace of its own.
  Lease(Device device, const Settings& settings, Supply supply);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  [[nodiscard]] Context& context() const;
  /// What has been supplied during the lease, and is still in use.
  [[nodiscard]] std::vector<void*> take_unreturned() const;

 private:
  std::unique_ptr<PooledContext> pooled_;
};

}  // namespace diatile::python
