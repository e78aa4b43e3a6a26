#include "diatile/context.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/backend.hpp"
#include "core/fail.hpp"

namespace diatile {
namespace {

constexpr int max_threads = 4096;

ContextOptions resolved(ContextOptions options) {
  if (options.threads < 0 || options.threads > max_threads) {
    detail::fail("Context: threads is {}, but must be from 1 to {}, or 0 for the default",
                 options.threads, max_threads);
  }
  if (options.workspace_limit < std::size_t{detail::mib}) {
    detail::fail("Context: workspace_limit is {} bytes, but must be at least 1 MiB",
                 options.workspace_limit);
  }
  if (options.borrow_workspace && !options.allocator) {
    detail::fail("Context: borrow_workspace needs an allocator to borrow from");
  }
  // SIZE_MAX is a natural way to say "no limit", and plans count in signed integers.
  options.workspace_limit = std::min(options.workspace_limit, std::size_t{1} << 48U);
  if (options.threads == 0) options.threads = detail::default_thread_count();
  return options;
}

}  // namespace

Context::Context(Device device, const ContextOptions& options)
    : backend_(device.is_cuda() ? detail::make_cuda_backend(device, resolved(options))
                                : detail::make_cpu_backend(resolved(options))) {}

Context::Context(Device device, Stream stream, const ContextOptions& options)
    : Context(device, options) {
  set_stream(stream);
}

Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

Device Context::device() const { return backend().device(); }
Stream Context::stream() const { return backend().stream(); }
int Context::threads() const { return backend().threads(); }
std::string_view Context::last_method() const { return backend().last_method; }
void Context::set_stream(Stream stream) { backend().set_stream(stream); }
void Context::synchronize() { backend().synchronize(); }

detail::Backend& Context::backend() const {
  if (!backend_) detail::fail("Context: used after it was moved from");
  return *backend_;
}

}  // namespace diatile
