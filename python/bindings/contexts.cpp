#include "contexts.hpp"

#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "gil.hpp"

namespace diatile::python {

class Lender final : public Allocator {
 public:
  void* allocate(std::size_t bytes, Stream /*stream*/) override {
    void* const memory = supply(bytes);
    const std::scoped_lock lock(mutex_);
    return unreturned_.emplace_back(memory);
  }
  void deallocate(void* memory, std::size_t /*bytes*/, Stream /*stream*/) noexcept override {
    const std::scoped_lock lock(mutex_);
    std::erase(unreturned_, memory);
  }
  std::vector<void*> take_unreturned() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(unreturned_, {});
  }

  Supply supply;

 private:
  std::mutex mutex_;  // An object that outlived its call may end on any thread.
  std::vector<void*> unreturned_;
};

struct Key {
  Device device;
  int threads;
  std::size_t workspace_limit;
  bool borrows;
  friend bool operator==(const Key&, const Key&) = default;
};

void run_signal_handlers() {
  // Python runs them on the main thread alone, so the others need not compete for the GIL.
  if (gettid() != getpid()) return;
  const WithGil gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void report_progress(nb::handle callback, nb::handle progress) {
  const nb::object answer =
      nb::steal(enter_python([&] { return PyObject_CallOneArg(callback.ptr(), progress.ptr()); }));
  if (!answer.is_valid() || enter_python(PyErr_CheckSignals) != 0) throw nb::python_error();
}

struct PooledContext {
  explicit PooledContext(const Key& key)
      : key(key),
        lender(key.borrows ? std::make_shared<Lender>() : nullptr),
        context(key.device, {.threads = key.threads,
                             .workspace_limit = key.workspace_limit,
                             .allocator = lender,
                             .borrow_workspace = key.borrows,
                             .poll = key.device.is_cuda() ? nullptr : run_signal_handlers}) {}

  Key key;
  std::shared_ptr<Lender> lender;
  Context context;
};

namespace {

// The latest is last. They are never destroyed at exit, when CUDA may be gone.
std::vector<std::unique_ptr<PooledContext>>& idle_contexts() {
  static auto* const contexts = new std::vector<std::unique_ptr<PooledContext>>;
  return *contexts;
}

}  // namespace

Lease::Lease(Device device, const Settings& settings, Supply supply) {
  // The default is read afresh, to follow threadpoolctl and torch.set_num_threads.
  const int threads =
      settings.threads == 0 && !device.is_cuda() ? Context().threads() : settings.threads;
  const Key key{device, threads, settings.workspace_limit, supply != nullptr};
  auto& idle = idle_contexts();
  // The latest has the workspace that is warm, and leaves those of a past burst of threads unused.
  const auto found = std::find_if(idle.rbegin(), idle.rend(),
                                  [&](const auto& pooled) { return pooled->key == key; });
  if (found != idle.rend()) {
    pooled_ = std::move(*found);
    idle.erase(std::next(found).base());
  } else {
    const WithoutGil unlocked;  // Starting CUDA can take seconds.
    pooled_ = std::make_unique<PooledContext>(key);
  }
  if (key.borrows) pooled_->lender->supply = std::move(supply);
}

Lease::~Lease() {
  // Counted for each device, since ending a GPU's context would break a capture.
  constexpr int most_idle = 8;
  auto& idle = idle_contexts();
  const auto is_alike = [&](const auto& other) { return other->key.device == pooled_->key.device; };
  if (std::ranges::count_if(idle, is_alike) == most_idle) {
    idle.erase(std::ranges::find_if(idle, is_alike));
  }
  idle.push_back(std::move(pooled_));
}

Context& Lease::context() const { return pooled_->context; }

std::vector<void*> Lease::take_unreturned() const {
  return pooled_->lender ? pooled_->lender->take_unreturned() : std::vector<void*>{};
}

}  // namespace diatile::python
