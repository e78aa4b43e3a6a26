// Operations on host arrays that need not fit the context's device; see docs/streaming.md.
#pragma once

#include <cstddef>

#include "diatile/adb.hpp"
#include "diatile/gram.hpp"
#include "diatile/lstsq.hpp"
#include "diatile/transpose.hpp"

/// Each is as the function of the same name in `diatile`, but every view is on the host, types are
/// not of multiple precision, and the call waits for its result.
///
/// `memory_limit` is the most bytes that slabs take on the device, besides the context's workspace.
/// A GPU needs at most as many of pinned host memory. 0 is half of the device's free memory.
namespace diatile::streamed {

void adb(Context& context, const ConstView& a, const std::optional<ConstView>& d,
         const ConstView& b, const View& c, const AdbOptions& options = {},
         std::size_t memory_limit = 0);

void gram(Context& context, const ConstView& x, const std::optional<ConstView>& d, const View& g,
          const GramOptions& options = {}, std::size_t memory_limit = 0);

void transpose(Context& context, const ConstView& a, const View& out,
               const TransposeOptions& options = {}, std::size_t memory_limit = 0);

void permute(Context& context, const ConstView& a, const Extents& axes, const View& out,
             const TransposeOptions& options = {}, std::size_t memory_limit = 0);

/// It goes on to multiple precision, on the CPU, only if the limit has room for that. Otherwise the
/// summary's digits say what double-double reached, or MemoryError says that it reached none.
[[nodiscard]] LstsqSummary lstsq(Context& context, const ConstView& x, const ConstView& y,
                                 const std::optional<ConstView>& weights, const View& beta,
                                 const LstsqOptions& options = {}, std::size_t memory_limit = 0);

}  // namespace diatile::streamed
