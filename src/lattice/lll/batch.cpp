#include "lattice/lll/batch.hpp"

#include "core/fail.hpp"
#include "cpu/threads.hpp"
#include "lattice/lll/source.hpp"

namespace diatile::detail::lattice {

Batch::Batch(std::string_view operation, Context& context, const ConstView& basis,
             const LllOptions& options)
    : context(context),
      host(context.device().is_cuda()
               ? own_host_.emplace(Device::cpu(), ContextOptions{.threads = context.threads(),
                                                                 .poll = [this] { poll(); }})
               : context),
      options(options),
      source(checked_source(operation, context, host, basis, options)),
      count(source.shape()[0]),
      n(source.shape()[1]),
      m(source.shape()[2]),
      operation_(operation),
      shape_(basis.shape()),
      conditions_{options.delta, options.eta, options.depth},
      method_(context.backend().forced_method) {}

// For the host's work beside a GPU, whose context seldom has a poll of its own.
void Batch::poll() const {
  if (context.backend().poll()) context.backend().poll()();
  if (options.progress) options.progress(told_);
}

bool Batch::is_small() const {
  return n <= std::min<Index>(m, most_small_rows) && m <= most_small_columns && !options.is_gram &&
         !method_.starts_with("lll-");
}

SmallBatch Batch::small(const ConstView& input) const {
  return {.input = static_cast<const std::int64_t*>(input.data()),
          .limbs = input.dtype().size / 8,
          .count = count,
          .n = static_cast<int>(n),
          .m = static_cast<int>(m),
          .conditions = conditions_,
          .basis = nullptr,
          .transform = nullptr};
}

Extents Batch::shape_with(Index columns) const {
  Extents shape = shape_;
  shape[shape.size() - 1] = columns;
  return shape;
}

void Batch::advance(Index members, double part) {
  const auto done = static_cast<double>(done_ += members);
  if (!options.progress || std::this_thread::get_id() != caller_) return;
  const double now = (done + part) / static_cast<double>(count);
  if (now >= told_ + 1e-3 && now < 1) options.progress(told_ = now);
}

void Batch::each_alone(std::span<const Index> members,
                       const std::function<void(const Job&, Index)>& body) {
  const auto run = [&](const Job& job, Index index) {
    try {
      body(job, index);
    } catch (const ValueError& error) {
      // gso finds the faults of a Gram matrix, but knows neither this operation nor the member.
      constexpr std::string_view name = "gso: ";
      std::string_view message = error.what();
      if (!message.starts_with(name)) throw;
      message.remove_prefix(name.size());
      if (count == 1) fail("{}: {}", operation_, message);
      fail("{}: in matrix {} of the batch, {}", operation_, members[index], message);
    }
    advance(1);
  };
  const int threads = host.threads();
  const Index size = std::ssize(members);
  if (threads > 1 && size > 1 && (size >= threads || n < 256) && method_ != "lll-device") {
    cpu::PerWorker<Context> contexts(threads);
    return cpu::parallel_for(threads, size, [&](Index index, int worker) {
      Context& own = contexts.get(worker, Device::cpu(), ContextOptions{.threads = 1});
      run({own, own, conditions_, nullptr, method_}, index);
    });
  }
  Job job{host, context, conditions_, nullptr, method_};
  if (options.progress) job.progress = [&](double part) { advance(0, part); };
  for (Index index = 0; index < size; ++index) run(job, index);
}

}  // namespace diatile::detail::lattice
