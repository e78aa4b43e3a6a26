#include "io/basis.hpp"

#include <array>
#include <bit>
#include <map>

#include "core/host_memory.hpp"
#include "diatile/convert.hpp"
#include "io/elements.hpp"
#include "io/exact_file.hpp"
#include "io/formats.hpp"
#include "io/fplll.hpp"
#include "io/lines.hpp"

namespace diatile::io {
namespace {

Array as_whole_numbers(Array values, const std::string& name) {
  if (values.dtype() == i64) return values;
  if (const auto entry = find_fraction(values)) fail("{}: {}, but {}", name, *entry, only_whole);
  const std::int64_t bits = whole_bits(values).value_or(0);
  Context host;
  return convert_to(host, values, bits < 64 ? i64 : mp::integer(bits + 1));
}

Bases bases_from_npy(const InputFile& input, const Warn& warn, Numbers numbers) {
  const auto file = open_npy(input, warn);
  const FileInfo& info = file->info();
  if (info.shape.size() < 2 || info.dtype.is_complex()) {
    fail("{}: it is {} {}, but a basis is a real matrix with a vector in each row", info.name,
         to_string(info.shape), to_string(info.dtype));
  }
  // With no columns, a file of any size can promise any number of rows.
  constexpr double for_a_row = 16;
  const Extents rows = std::span(info.shape.begin(), info.shape.end() - 1);
  if (for_a_row * array_bytes(dtype_of<std::uint8_t>, rows) >
      static_cast<double>(detail::host_memory_limit())) {
    fail<MemoryError>("{}: it is {}, which is more rows than memory holds", info.name,
                      to_string(info.shape));
  }
  Array values = file->load();
  if (info.dtype.kind == Kind::real) {
    if (const auto entry = find_non_finite(values)) {
      fail("{}: a basis must be finite, but {}", info.name, *entry);
    }
  }
  if (needs_widening(info.dtype)) values = convert(values, f32, info.name, warn);
  if (numbers == Numbers::whole) values = as_whole_numbers(std::move(values), info.name);

  Bases bases{info.name, info.remark, info.advice, info.shape, {}, {}};
  bases.groups.push_back(std::move(values));
  const Index count = matrices_in(info.shape);
  bases.places.reserve(count);
  for (Index member = 0; member < count; ++member) bases.places.push_back({0, member});
  return bases;
}

// Gaps part matrices in the eyes of people, but not for the reader of tables.
void warn_of_gap(const ExactFile& file, const Warn& warn) {
  Index line = 0;
  Index first_after_gap = 0;
  bool has_neighbours = false;
  for (const Spellings::Entry& entry : file.spellings().entries()) {
    if (entry.column > 0) continue;
    if (line > 0 && entry.line == line + 1) has_neighbours = true;
    if (line > 0 && entry.line > line + 1 && first_after_gap == 0) first_after_gap = entry.line;
    line = entry.line;
  }
  if (!has_neighbours || first_after_gap == 0) return;
  warn(
      fmt::format("{}:{}: a table is one matrix, so this row goes with those above the gap; for a "
                  "batch, use brackets or .npy",
                  file.info().name, first_after_gap));
}

TextMatrices matrix_in_table(const ExactFile& file, const Warn& warn, Numbers numbers) {
  const FileInfo& info = file.info();
  TextMatrices text{{zeros(i64, info.shape), numbers}, {{0, info.shape[0], info.shape[1]}}};
  bool has_warned = numbers != Numbers::whole;
  for (const Spellings::Entry& entry : file.spellings().entries()) {
    const std::string_view spelling = file.spellings().of(entry);
    const auto place = [&] { return describe_place({entry.row, entry.column}); };
    if (const auto problem = text.entries.set(entry.row * info.shape[1] + entry.column, spelling)) {
      fail_at(info.name, entry.line, "{} {}", place(), *problem);
    }
    if (!has_warned && may_be_rounded_integer(spelling)) {
      warn(rounded_integer_warning(info.name, entry.line, place(), spelling));
      has_warned = true;
    }
  }
  text.remark = info.remark;
  return text;
}

// Widths within a factor of about four share a class, and i64 has its own.
Index width_class(std::int64_t bits) {
  return (static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(bits - 1) / 64)) + 1) / 2;
}

Bases grouped(const std::string& name, const TextMatrices& text, bool by_width) {
  const TextMatrices::Matrix& first = text.matrices.front();
  const bool is_batch = text.is_list || text.matrices.size() > 1;
  const auto shape_for = [&](Index count, const TextMatrices::Matrix& matrix) {
    return is_batch ? Extents{count, matrix.rows, matrix.columns}
                    : Extents{matrix.rows, matrix.columns};
  };
  Bases bases{name, text.remark, {}, shape_for(std::ssize(text.matrices), first), {}, {}};
  bases.denominator = text.entries.denominator();

  struct Group {
    const TextMatrices::Matrix* first;
    std::vector<Index> starts;
  };
  std::vector<Group> groups;
  std::map<std::array<Index, 3>, std::size_t> group_of;
  for (const TextMatrices::Matrix& matrix : text.matrices) {
    if (matrix.rows != first.rows || matrix.columns != first.columns) bases.shape.reset();
    const Index width =
        by_width ? width_class(text.entries.bits_of(matrix.start, matrix.rows * matrix.columns))
                 : 0;
    const auto [found, is_new] =
        group_of.try_emplace({matrix.rows, matrix.columns, width}, groups.size());
    if (is_new) groups.push_back({&matrix, {}});
    std::vector<Index>& starts = groups[found->second].starts;
    bases.places.push_back({found->second, std::ssize(starts)});
    starts.push_back(matrix.start);
  }
  for (const auto& [matrix, starts] : groups) {
    bases.groups.push_back(text.entries.gather(starts, shape_for(std::ssize(starts), *matrix)));
  }
  return bases;
}

}  // namespace

Bases read_bases(const std::string& path, const Warn& warn, const BasisOptions& options) {
  InputFile input = open_input(path);
  if (is_npy(input)) return bases_from_npy(input, warn, options.numbers);
  input.reading = {.bits = 128};  // Any will do, since entries are taken from their spellings.
  const InputFile text = as_text(input);
  if (const auto matrices = read_if_fplll(text, warn, options.numbers)) {
    return grouped(text.name, *matrices, options.groups_by_width);
  }
  const std::unique_ptr<MatrixFile> file = open_matrix(std::move(input), warn);
  const auto& table = dynamic_cast<const ExactFile&>(*file);
  if (!is_matrix_market(text)) warn_of_gap(table, warn);
  Bases bases = grouped(text.name, matrix_in_table(table, warn, options.numbers), false);
  bases.advice = file->info().advice;
  return bases;
}

Index matrices_in(const Extents& shape) {
  Index count = 1;
  for (int axis = 0; axis < shape.size() - 2; ++axis) count *= shape[axis];
  return count;
}

ConstView matrix_at(ConstView batch, Index member) {
  while (batch.rank() > 2) {
    const Index extent = batch.extent(-3);
    batch = batch.selected(-3, member % extent);
    member /= extent;
  }
  return batch;
}

}  // namespace diatile::io
