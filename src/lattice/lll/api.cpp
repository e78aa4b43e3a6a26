// Small bases go together through the fast path. The rest, and those that fail it, go one by one.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

#include "core/fail.hpp"
#include "core/operation.hpp"
#include "cpu/threads.hpp"
#include "diatile/copy.hpp"
#include "diatile/lll.hpp"
#include "lattice/gpu/kernels.hpp"
#include "lattice/lll/integers.hpp"
#include "lattice/lll/reduce.hpp"
#include "lattice/lll/source.hpp"
#include "lattice/lll/verdict.hpp"
#include "ops/mp/elementwise.hpp"

namespace diatile::detail::lattice {
namespace {

// One call's checked input, and how its members are shared among threads.
class Batch {
 public:
  Batch(std::string_view operation, Context& context, const ConstView& basis,
        const LllOptions& options)
      : context(context),
        own_host_(context.device().is_cuda()
                      ? std::optional(Context(Device::cpu(), {.threads = context.threads(), .poll = [this] { poll(); }}))
                      : std::nullopt),
        host(own_host_ ? *own_host_ : context),
        options(options),
        source(checked_source(operation, context, host, basis, options)),
        count(source.shape()[0]),
        n(source.shape()[1]),
        m(source.shape()[2]),
        operation_(operation),
        shape_(basis.shape()),
        method_(context.backend().forced_method) {}

  [[nodiscard]] Conditions conditions() const {
    return {options.delta, options.eta, options.depth};
  }
  [[nodiscard]] bool is_small() const {
    constexpr Index most_columns = 1 << 16;
    return n <= std::min<Index>(m, most_small_rows) && m <= most_columns && !options.is_gram &&
           !method_.starts_with("lll-");
  }
  [[nodiscard]] SmallBatch small(const ConstView& input) const {
    return {static_cast<const std::int64_t*>(input.data()),
            input.dtype().size / 8,
            count,
            static_cast<int>(n),
            static_cast<int>(m),
            conditions(),
            nullptr,
            nullptr};
  }
  /// The input's shape, with another last axis.
  [[nodiscard]] Extents shape_with(Index columns) const {
    Extents shape = shape_;
    shape[shape.size() - 1] = columns;
    return shape;
  }

  /// `count` more members are done, or `part` of one. Only the caller's thread tells.
  void advance(Index members, double part = 0) {
    const auto done = static_cast<double>(done_ += members);
    if (!options.progress || std::this_thread::get_id() != caller_) return;
    const double now = std::min((done + part) / static_cast<double>(count), 1.0);
    if (now >= told_ + 1e-3 && now < 1) options.progress(told_ = now);
  }

  /// Calls `body(job, index)` for each index of `members`: with a thread each if they are many.
  template <class Body>
  void each_alone(std::span<const Index> members, const Body& body) {
    const int threads = host.threads();
    const auto run = [&](const Job& job, Index index) {
      try {
        body(job, index);
      } catch (const ValueError& error) {
        refuse(members[index], error.what());
      }
      advance(1);
    };
    const Index size = std::ssize(members);
    if (threads > 1 && size > 1 && (size >= threads || n < 256) && method_ != "lll-device") {
      cpu::PerWorker<Context> contexts(threads);
      return cpu::parallel_for(threads, size, [&](Index index, int worker) {
        Context& own = contexts.get(worker, Device::cpu(), ContextOptions{.threads = 1});
        run({own, own, conditions(), nullptr, method_}, index);
      });
    }
    Job job{host, context, conditions(), nullptr, method_};
    if (options.progress) job.progress = [&](double part) { advance(0, part); };
    for (Index index = 0; index < size; ++index) run(job, index);
  }

  Context& context;

 private:
  std::optional<Context> own_host_;

 public:
  Context& host;
  const LllOptions& options;
  Array source;
  Index count, n, m;

 private:
  // For the host's work beside a GPU, whose context seldom has a poll of its own.
  void poll() const {
    if (context.backend().poll()) context.backend().poll()();
    if (options.progress) options.progress(told_);
  }

  // gso finds the faults of a Gram matrix, but knows neither this operation nor the member.
  [[noreturn]] void refuse(Index member, std::string_view message) const {
    if (!message.starts_with("gso: ")) throw;
    message.remove_prefix(5);
    if (count == 1) fail("{}: {}", operation_, message);
    fail("{}: in matrix {} of the batch, {}", operation_, member, message);
  }

  std::string_view operation_;
  Extents shape_;
  std::string method_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<Index> done_ = 0;
  double told_ = 0;
  Operation polled_{host.backend()};
};

Array on_device(Context& context, Array array, Device device) {
  return array.device() == device ? std::move(array) : copy_to(context, array, device);
}

Array borrowed(const ConstView& view) {
  return {View(view.device(), const_cast<void*>(view.data()), view.dtype(), view.shape()), nullptr};
}

View member_of(Array& array, Index member) {
  const View view = array.view();
  const Extents shape{view.extent(-2), view.extent(-1)};
  return {view.device(),
          static_cast<std::byte*>(view.data()) + member * shape[0] * shape[1] * view.dtype().size,
          view.dtype(), shape};
}

class Reducing {
 public:
  explicit Reducing(Batch& batch)
      : batch_(batch),
        on_gpu_(batch.context.device().is_cuda() && batch.is_small() && batch.options.depth == 1 &&
                small_bases_fit(batch.context, batch.n, batch.m, batch.options.transform)),
        owner_(on_gpu_ ? batch.context : batch.host),
        result_{{owner_, i64, batch.shape_with(batch.m)}, std::nullopt, {}},
        outcomes_(batch.count, SmallOutcome::failed) {
    if (batch.options.transform) result_.transform.emplace(owner_, i64, batch.shape_with(batch.n));
    result_.statuses.resize(batch.count);
  }

  Reduction run() {
    const Device home = batch_.source.device();
    Array input = on_device(batch_.context, borrowed(batch_.source), owner_.device());
    if (input.view().size() == 0) {
      write_identities();
    } else {
      if (batch_.is_small()) reduce_small(input);
      reduce_others(home.is_cuda() ? input : batch_.source);
    }
    batch_.context.backend().last_method = method();
    result_.basis = on_device(batch_.context, std::move(result_.basis), home);
    if (result_.transform) {
      result_.transform = on_device(batch_.context, std::move(*result_.transform), home);
    }
    if (batch_.options.progress) batch_.options.progress(1);
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::string_view method() const {
    if (!std::ranges::any_of(result_.statuses, &LllStatus::is_fast)) return "rounds";
    return on_gpu_ ? "warps" : "small";
  }

  // Rows with no entries are zero already.
  void write_identities() {
    if (!result_.transform) return;
    auto* const entries = result_.transform->data<std::int64_t>();
    const Index n = batch_.n;
    for (Index i = 0; i < batch_.count * n * n; ++i) entries[i] = i / n % n == i % n ? 1 : 0;
  }

  void reduce_small(const Array& input) {
    SmallBatch small = batch_.small(input);
    small.basis = result_.basis.data<std::int64_t>();
    if (result_.transform) small.transform = result_.transform->data<std::int64_t>();
    if (on_gpu_) {
      reduce_small_on_gpu(batch_.context, small, outcomes_.data());
      return batch_.advance(batch_.count - std::ranges::count(outcomes_, SmallOutcome::failed));
    }
    const int threads = batch_.host.threads();
    const Index in_task = std::clamp<Index>(batch_.count / threads / 8, 1, 64);
    cpu::PerWorker<SmallReducer> reducers(threads);
    cpu::parallel_for(threads, ceil_div(batch_.count, in_task), [&](Index task, int worker) {
      Index done = 0;
      for (Index i = task * in_task; i < std::min(batch_.count, (task + 1) * in_task); ++i) {
        outcomes_[i] = reducers.get(worker).reduce(small, i);
        done += outcomes_[i] != SmallOutcome::failed ? 1 : 0;
      }
      batch_.advance(done);
    });
  }

  void reduce_others(Array& input) {
    std::vector<Index> members;
    std::vector<Array> given;
    for (Index i = 0; i < batch_.count; ++i) {
      result_.statuses[i] = {batch_.n, outcomes_[i] == SmallOutcome::changed, true};
      if (outcomes_[i] != SmallOutcome::failed) continue;
      members.push_back(i);
      given.push_back(on_device(batch_.context, borrowed(member_of(input, i)), Device::cpu()));
    }
    std::vector<std::optional<Array>> bases(members.size());
    std::vector<std::optional<Array>> transforms(members.size());
    batch_.each_alone(members, [&](const Job& job, Index index) {
      const Array before = narrowed(std::move(given[index]));
      const LllOptions& options = batch_.options;
      Reduced reduced = (options.is_gram ? reduce_gram : reduce_basis)(job, before, options.transform);
      const ConstView after = reduced.basis;
      const bool is_same =
          after.dtype() == before.dtype() &&
          std::memcmp(after.data(), before.view().data(), after.size() * after.dtype().size) == 0;
      result_.statuses[members[index]] = {reduced.rank, !is_same, false};
      bases[index] = std::move(reduced.basis);
      transforms[index] = std::move(reduced.transform);
    });
    merge(result_.basis, members, bases);
    if (result_.transform) merge(*result_.transform, members, transforms);
  }

  // Widens the whole if a part needs that.
  void merge(Array& whole, std::span<const Index> members, std::span<std::optional<Array>> parts) {
    DType type = i64;
    for (const auto& part : parts) {
      if (part && part->dtype().size > type.size) type = part->dtype();
    }
    if (std::ssize(members) == batch_.count) {
      whole = Array(type, whole.shape());
    } else if (type != i64) {
      whole = resized(on_device(batch_.context, std::move(whole), Device::cpu()), type);
    }
    for (Index index = 0; const auto& part : parts) {
      const View place = member_of(whole, members[index++]);
      if (part) whole.device().is_cuda() ? copy(batch_.context, *part, place) : resize_into(*part, place);
    }
  }

  Batch& batch_;
  bool on_gpu_;
  Context& owner_;
  Reduction result_;
  std::vector<SmallOutcome> outcomes_;
};

}  // namespace
}  // namespace diatile::detail::lattice

namespace diatile {

Reduction lll(Context& context, const ConstView& basis, const LllOptions& options) {
  const detail::Operation operation(context.backend());
  detail::lattice::Batch batch("lll", context, basis, options);
  return detail::lattice::Reducing(batch).run();
}

std::vector<LllVerdict> check_lll(Context& context, const ConstView& basis,
                                  const LllOptions& options) {
  using namespace detail::lattice;
  const detail::Operation operation(context.backend());
  Batch batch("check_lll", context, basis, options);
  std::vector<LllVerdict> verdicts(batch.count);
  Array input = on_device(context, borrowed(batch.source), Device::cpu());
  std::vector<std::uint8_t> is_proved(batch.count, input.view().size() == 0 ? 1 : 0);
  if (batch.is_small() && input.view().size() > 0) {
    const SmallBatch small = batch.small(input);
    detail::cpu::parallel_ranges(batch.host.threads(), batch.count, [&](Index i, Index end, int) {
      for (SmallReducer reducer; i < end; ++i) is_proved[i] = reducer.proves_reduced(small, i) ? 1 : 0;
    });
  }
  std::vector<Index> members;
  for (Index i = 0; i < batch.count; ++i) {
    if (is_proved[i] == 0) members.push_back(i);
  }
  batch.advance(batch.count - std::ssize(members));
  batch.each_alone(members, [&](const Job& job, Index index) {
    verdicts[members[index]] = judge(job, member_of(input, members[index]), options.is_gram);
  });
  if (options.progress) options.progress(1);
  return verdicts;
}

}  // namespace diatile
