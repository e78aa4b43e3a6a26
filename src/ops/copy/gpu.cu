#include <algorithm>

#include "core/arithmetic.hpp"
#include "cuda/check.hpp"
#include "cuda/launch.hpp"
#include "ops/copy/problem.hpp"

namespace diatile::detail {
namespace {

constexpr int threads = 256;

template <class Word>
__global__ void copy_words(const __grid_constant__ StridedCopy copy) {
  const Index last_word = copy.axes[copy.rank - 1].extent - 1;
  for (Index i = Index{blockIdx.x} * threads + threadIdx.x; i < copy.words;
       i += Index{gridDim.x} * threads) {
    Index from = 0;
    Index to = 0;
    Index rest = i;
    for (int axis = copy.rank - 1; axis >= 0; --axis) {
      const Index at = rest % copy.axes[axis].extent;
      rest /= copy.axes[axis].extent;
      from += at * copy.axes[axis].from;
      to += at * copy.axes[axis].to;
    }
    Word word = reinterpret_cast<const Word*>(copy.from)[from];
    if (copy.conjugate && i % (last_word + 1) == last_word)
      word ^= Word{1} << (8 * sizeof word - 1);
    reinterpret_cast<Word*>(copy.to)[to] = word;
  }
}

}  // namespace

void run_on_gpu(Backend& backend, const StridedCopy& copy) {
  auto& gpu = cuda::Gpu::of(backend);
  const cuda::DeviceScope on_device(gpu.device().index());
  const Index blocks =
      std::min<Index>(ceil_div(copy.words, threads), 64 * gpu.limits().multiprocessors);
  dispatch_word(copy.word_bytes, [&]<class Word>() {
    cuda::launch(gpu, {"copy_words", blocks, threads}, copy_words<Word>, copy);
  });
}

void transfer(Backend& backend, const void* from, void* to, Index bytes) {
  const cuda::DeviceScope on_device(backend.device().index());
  cuda::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, backend.stream()), "copy");
}

}  // namespace diatile::detail
