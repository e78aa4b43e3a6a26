// Takes slabs of host arrays to a context's device and back. On a GPU it has three sets of buffers,
// so that one slab is read while one is copied and one is worked on.
#pragma once

#include <vector>

#include "core/copy_queue.hpp"
#include "diatile/array.hpp"

namespace diatile::detail::streaming {

/// How parts of the caller's arrays are reached. This one takes them as plain memory.
class Access {
 public:
  virtual ~Access() = default;

  /// Whether work on the CPU may use it where it lies.
  [[nodiscard]] virtual bool is_at_hand(const ConstView& /*part*/) const { return true; }
  /// `packed` is packed_like(part), and neither is conjugated. Here they have one type.
  virtual void read(Context& host, const ConstView& part, const View& packed);
  virtual void write(Context& host, const ConstView& packed, const View& part);
};

struct Slabs {
  Access& access;
  Index memory_limit = 0;  ///< As for the public calls.

  [[nodiscard]] Index bytes_on(Context& context) const;
};

/// A view of `memory` with the shape of `part` and its axes in the same order, but without gaps.
/// What `part` repeats, it repeats too.
View packed_like(const ConstView& part, DType type, Device device, void* memory);
/// What that takes, rounded up so that the next one is aligned.
Index packed_bytes(const ConstView& part, DType type);

/// A step's slabs need be no larger: they cross the bus at its full speed, and pinning more is
/// slow.
inline constexpr Index ample_step_bytes = Index{32} << 20;

class Ferry {
 public:
  /// The sizes are the most for one step, by packed_bytes.
  Ferry(Context& context, Access& access, Index bytes_in, Index bytes_out);

  static int sets_on(const Context& context) { return context.device().is_cuda() ? 3 : 1; }

  /// Starts a step. What was brought before may be used only by work that is already queued.
  void next_step();
  ConstView bring(const ConstView& part, DType type);
  /// `result` is packed_like(part) on the device, and later work may change it.
  void send_back(const ConstView& result, const View& part);
  /// Waits until all that was sent back is in place.
  void finish();

 private:
  struct Delivery {
    ConstView packed;
    View part;
  };
  struct Set {
    std::shared_ptr<void> on_device;
    std::byte *in = nullptr, *out = nullptr;  // On the host.
    std::vector<Delivery> deliveries;
  };

  Context& context_;
  Access& access_;
  Context host_;
  std::vector<Set> sets_;
  std::unique_ptr<CopyQueue> queue_;  // After the sets, so that it waits before they are freed.
  int current_ = 0;
  Index used_in_ = 0, used_out_ = 0;
};

}  // namespace diatile::detail::streaming
