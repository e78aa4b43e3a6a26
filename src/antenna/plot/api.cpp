#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <filesystem>

#include "antenna/files/outputs.hpp"
#include "antenna/plot/page.hpp"
#include "antenna/synthesis/zone.hpp"
#include "core/fail.hpp"

namespace diatile::detail::antenna {
namespace {

plot::PictureFormat picture_format(const io::OutputPath& path) {
  std::string extension = std::filesystem::path(path.name()).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (extension == ".png") return plot::PictureFormat::png;
  if (extension == ".svg") return plot::PictureFormat::svg;
  fail("{}: the extension picks the picture's format; use .png or .svg", path.name());
}

void check_plot_figures(const Antenna& antenna, const Figures& figures) {
  const Index elements = std::ssize(antenna.layout().positions);
  if (figures.elements != elements) {
    fail("plot: the figures are of {} elements, but the antenna has {}", figures.elements,
         elements);
  }
  const auto is_width = [](const std::optional<double>& width) { return width.value_or(1) > 0; };
  if (!std::isfinite(figures.peak_db + figures.peak.theta_deg + figures.peak.phi_deg) ||
      !(length(cross(figures.planes[0], figures.planes[1])) > 0.5) ||
      !std::ranges::all_of(figures.beamwidth_deg, is_width)) {
    fail("plot: the figures describe no beam; pass what figures() gives for this antenna");
  }
}

template <class... Subject>
void save_picture(Context& context, const std::string& path, const Subject&... subject) {
  const io::OutputPath destination(path);
  io::OutputFile file(destination);
  write_plot(context, file, destination, subject...);
  file.close();
  io::OutputFile::commit(std::array{&file});
}

}  // namespace

void check_plot_path(const io::OutputPath& path) {
  if (picture_format(path) == plot::PictureFormat::png) plot::check_png_font();
}

void check_plot_options(const PlotOptions& options) {
  if (options.samples < 16 || options.samples > 4096) {
    fail("plot: the map takes 16 to 4096 samples a side, not {}", options.samples);
  }
  if (!(options.zoom >= 1 && options.zoom <= 1e6)) {
    fail("plot: the zoom must be from 1 to 1e6, not {}", options.zoom);
  }
  if (options.range_db && !(*options.range_db >= 1 && *options.range_db <= 240)) {
    fail("plot: the range must be from 1 to 240 dB below the peak, not {}", *options.range_db);
  }
  if (!std::isfinite(options.co_polar_deg)) {
    fail("plot: the co-polar angle must be finite, not {}", options.co_polar_deg);
  }
}

void write_plot(Context& context, io::OutputFile& file, const io::OutputPath& path,
                const Antenna& antenna, const Figures& figures, const PlotOptions& options) {
  check_plot_path(path);
  check_plot_options(options);
  check_plot_figures(antenna, figures);
  const plot::PlotData data = plot::compute_plot(context, antenna, figures, options);
  file.write(
      plot::draw_page(picture_format(path), data, antenna, figures, options, context.threads()));
}

void write_plot(Context& context, io::OutputFile& file, const io::OutputPath& path,
                const Synthesis& synthesis, const PlotOptions& options) {
  check_plot_path(path);
  check_plot_options(options);
  check_mask(synthesis.mask);
  if (!std::isfinite(synthesis.steer.theta_deg + synthesis.steer.phi_deg)) {
    fail("plot: the synthesis has a steering direction that is not finite");
  }
  const plot::MaskPlot data = plot::compute_mask_plot(context, synthesis, options);
  file.write(
      plot::draw_mask_page(picture_format(path), data, synthesis, options, context.threads()));
}

}  // namespace diatile::detail::antenna

void diatile::antenna::save_plot(Context& context, const std::string& path, const Antenna& antenna,
                                 const Figures& figures, const PlotOptions& options) {
  detail::antenna::save_picture(context, path, antenna, figures, options);
}

void diatile::antenna::save_plot(Context& context, const std::string& path,
                                 const Synthesis& synthesis, const PlotOptions& options) {
  detail::antenna::save_picture(context, path, synthesis, options);
}
