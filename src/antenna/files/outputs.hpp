// The writers behind save_pattern and save_plot, for a command that saves several files or none.
#pragma once

#include <string>

#include "diatile/antenna/pattern.hpp"
#include "diatile/antenna/plot.hpp"
#include "io/output_file.hpp"

namespace diatile::detail::antenna {

/// These throw unless the name picks a format, so that a bad one costs no time.
void check_pattern_path(const io::OutputPath& path);
void check_plot_path(const io::OutputPath& path);
/// Throws if one is out of range.
void check_plot_options(const diatile::antenna::PlotOptions& options);

/// `file` was opened at `path`. The caller closes and commits it.
void write_pattern(io::OutputFile& file, const io::OutputPath& path,
                   const diatile::antenna::Pattern& pattern);
void write_plot(Context& context, io::OutputFile& file, const io::OutputPath& path,
                const diatile::antenna::Antenna& antenna, const diatile::antenna::Figures& figures,
                const diatile::antenna::PlotOptions& options);
void write_plot(Context& context, io::OutputFile& file, const io::OutputPath& path,
                const diatile::antenna::Synthesis& synthesis,
                const diatile::antenna::PlotOptions& options);

}  // namespace diatile::detail::antenna
