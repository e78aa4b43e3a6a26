// Copies to a GPU that run beside the work on its context's stream.
#pragma once

#include <memory>

#include "core/backend.hpp"

namespace diatile::detail {

class CopyQueue {
 public:
  /// Waits for the copies and for the context's stream.
  virtual ~CopyQueue() = default;

  /// Host memory that lasts as long as the queue.
  virtual std::byte* pinned(Index bytes) = 0;
  /// It starts at once. Later work on the context's stream waits for it.
  virtual void upload(const void* pinned, void* to, Index bytes) = 0;
  /// Notes how far the context's stream has been filled,
  virtual void mark(int number) = 0;
  /// and waits until it has come that far.
  virtual void wait_for(int number) = 0;
};

/// Defined in src/cuda, or by its stub. Marks are numbered from 0.
std::unique_ptr<CopyQueue> make_copy_queue(Backend& gpu, int marks);

}  // namespace diatile::detail
