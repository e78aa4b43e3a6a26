#include "io/save.hpp"

#include <list>

#include "core/layout.hpp"
#include "diatile/copy.hpp"
#include "io/elements.hpp"
#include "io/formats.hpp"

namespace diatile::io {
namespace {

Format format_for(const std::string& path, bool is_stream) {
  if (const auto format = format_of_name(path)) return *format;
  if (is_stream) return Format::text;
  fail("{}: the extension picks the format; use .npy, .mtx, .csv, .tsv or .txt", path);
}

ConstView with_two_axes(const ConstView& array) {
  if (array.rank() >= 2) return array;
  return {array.device(), array.data(), array.dtype(), {array.size(), 1}};
}

void write(OutputFile& file, Format format, const ConstView& dense) {
  switch (format) {
    case Format::npy:
      write_npy(file, dense);
      break;
    case Format::matrix_market:
      write_matrix_market(file, with_two_axes(dense));
      break;
    case Format::csv:
      write_delimited(file, with_two_axes(dense), ',');
      break;
    case Format::tsv:
      write_delimited(file, with_two_axes(dense), '\t');
      break;
    case Format::text:
      write_delimited(file, with_two_axes(dense), ' ');
      break;
  }
}

void write_with_any_strides(OutputFile& file, Format format, const ConstView& array) {
  if (!array.is_conjugated() &&
      (detail::is_dense(array, Order::row_major) || detail::is_dense(array, Order::column_major))) {
    write(file, format, array);
  } else {
    Context host;
    write(file, format, copy_to(host, array, Device::cpu()));
  }
}

}  // namespace

Destination::Destination(const std::string& path)
    : path_(path), format_(format_for(path, path_.is_stream())) {}

void Destination::check_holds(const Extents& shape, bool is_mp) const {
  if (is_mp && format_ == Format::npy) {
    fail("{}: .npy has no type for multiple precision; use .csv, .tsv, .txt or .mtx", path_.name());
  }
  const bool for_display = path_.is_stream() && format_ != Format::matrix_market;
  if (shape.size() > 2 && format_ != Format::npy && !for_display) {
    fail("{}: this format holds one matrix, but the result is a batch, {}; {}", path_.name(),
         to_string(shape), is_mp ? "give - to print it" : "write it to .npy");
  }
}

void Destination::save(const ConstView& array) const { save_together({{this, array}}); }

void save_together(const std::vector<Delivery>& deliveries,
                   const std::vector<Attachment>& attachments) {
  for (const auto& [destination, array] : deliveries) {
    destination->check_holds(array.shape(), array.dtype().is_mp());
    if (array.device().is_cuda() || !(is_file_type(array.dtype()) || array.dtype().is_mp())) {
      fail<TypeError>("{}: cannot save {} values that are on {}", destination->path().name(),
                      to_string(array.dtype()), to_string(array.device()));
    }
  }
  std::list<OutputFile> files;
  std::vector<OutputFile*> closed;
  for (const bool streams : {false, true}) {
    const auto fill = [&](const OutputPath& path, const auto& write_to) {
      if (path.is_stream() != streams) return;
      OutputFile& file = files.emplace_back(path);
      write_to(file);
      file.close();
      closed.push_back(&file);
    };
    for (const Attachment& attachment : attachments) {
      fill(attachment.path, [&](OutputFile& file) { file.write(attachment.content); });
    }
    for (const Delivery& delivery : deliveries) {
      fill(delivery.destination->path(), [&](OutputFile& file) {
        write_with_any_strides(file, delivery.destination->format(), delivery.array);
      });
    }
  }
  OutputFile::commit(closed);
}

}  // namespace diatile::io
