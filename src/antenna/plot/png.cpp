#include "antenna/plot/png.hpp"

#include <zlib.h>

#include <algorithm>
#include <vector>

#include "core/fail.hpp"
#include "cpu/threads.hpp"

namespace diatile::detail::antenna::plot {
namespace {

// Strips are compressed side by side, and joined into one zlib stream.
constexpr Index png_strip_rows = 128;

struct PngStrip {
  std::vector<Bytef> deflated;
  uLong checksum = 0;
  z_off_t size = 0;
};

std::string big_endian(std::uint64_t value) {
  return {static_cast<char>(value >> 24U), static_cast<char>(value >> 16U),
          static_cast<char>(value >> 8U), static_cast<char>(value)};
}

std::string png_chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  return big_endian(data.size()) + body +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

// Each row less the one above. Neighbouring shades are neighbouring levels, so this leaves little.
std::vector<Bytef> filtered_rows(const Raster& raster, Index first, Index end) {
  constexpr Bytef filter_up = 2;
  const Index width = raster.width;
  const std::vector<Shade> zeros(width);
  std::vector<Bytef> rows((end - first) * (width + 1));
  for (Index y = first; y < end; ++y) {
    const Shade* const row = &raster.shades[y * width];
    const Shade* const above = y == 0 ? zeros.data() : row - width;
    Bytef* const out = &rows[(y - first) * (width + 1)];
    out[0] = filter_up;
    for (Index x = 0; x < width; ++x) out[x + 1] = static_cast<Bytef>(row[x] - above[x]);
  }
  return rows;
}

PngStrip deflate_strip(std::vector<Bytef> rows, bool is_last) {
  // A flush adds a few bytes to the bound.
  std::vector<Bytef> deflated(deflateBound(nullptr, rows.size()) + 16);
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, 8, Z_RLE) != Z_OK) {
    fail<MemoryError>("plot: there is no memory to compress the picture");
  }
  stream.next_in = rows.data();
  stream.avail_in = static_cast<uInt>(rows.size());
  stream.next_out = deflated.data();
  stream.avail_out = static_cast<uInt>(deflated.size());
  const int status = deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH);
  deflateEnd(&stream);
  if (status != (is_last ? Z_STREAM_END : Z_OK) || stream.avail_out == 0) {
    fail<Error>("plot: zlib could not compress the picture (status {})", status);
  }
  deflated.erase(deflated.end() - stream.avail_out, deflated.end());
  return {std::move(deflated), adler32_z(1, rows.data(), rows.size()),
          static_cast<z_off_t>(rows.size())};
}

std::string png_pixels(const Raster& raster, int threads) {
  const Index count = (raster.height + png_strip_rows - 1) / png_strip_rows;
  std::vector<PngStrip> strips(count);
  cpu::parallel_for(threads, count, [&](Index strip, int) {
    const Index first = strip * png_strip_rows;
    const Index end = std::min(first + png_strip_rows, raster.height);
    strips[strip] = deflate_strip(filtered_rows(raster, first, end), end == raster.height);
  });
  std::string stream = "\x78\x01";  // Deflate, with a window of 32 KiB.
  uLong checksum = 1;
  for (const PngStrip& strip : strips) {
    stream.append(strip.deflated.begin(), strip.deflated.end());
    checksum = adler32_combine(checksum, strip.checksum, strip.size);
  }
  return stream + big_endian(checksum);
}

}  // namespace

std::string encode_png(const Raster& raster, Blanks blanks, int threads) {
  const std::string one_index_a_byte{8, 3, 0, 0, 0};
  std::string colours;
  for (const Colour& colour : palette()) {
    colours += {static_cast<char>(colour.red), static_cast<char>(colour.green),
                static_cast<char>(colour.blue)};
  }
  return "\x89PNG\r\n\x1a\n" +
         png_chunk("IHDR",
                   big_endian(raster.width) + big_endian(raster.height) + one_index_a_byte) +
         png_chunk("PLTE", colours) +
         (blanks == Blanks::transparent ? png_chunk("tRNS", std::string(1, '\0')) : "") +
         png_chunk("IDAT", png_pixels(raster, threads)) + png_chunk("IEND", "");
}

}  // namespace diatile::detail::antenna::plot
