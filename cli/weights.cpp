#include "cli/weights.hpp"

#include <algorithm>

#include "io/elements.hpp"

namespace diatile::cli {

using io::fail;

namespace {

// A shape for these vectors that has one reading only, since it has all of the matrices' axes.
std::string plain_shape(const Extents& batch, Index k, const Extents& matrix_batch) {
  if (batch.size() == 0) return std::to_string(k);
  std::string ones;
  for (int axis = batch.size(); axis < matrix_batch.size(); ++axis) ones += "1×";
  return fmt::format("{}{}×1×{}", ones, to_string(batch), k);
}

}  // namespace

Weights::Weights(Source& source, Index k, const Extents& matrix_batch, const std::string& reason)
    : source_(&source), shape_(source.info().shape) {
  const Extents& stored = info().shape;
  const int rank = stored.size();
  if (rank == 0) {
    fail("{}: D must be a vector, but the file holds one number with no axes", info().name);
  }
  const Index columns = stored[rank - 1];
  const Index rows = rank == 1 ? 1 : stored[rank - 2];
  const bool square = rows == k && columns == k && k != 1;

  const bool as_vectors = columns == k && rank <= matrix_batch.size() + 1;
  const bool as_matrices =
      rank > 1 && (square || (rows == 1 && columns == k) || (rows == k && columns == 1));
  if (as_vectors && !as_matrices) return;

  if (as_vectors && broadcast(matrix_batch, batch())) {
    const Extents outer = leading_axes(stored, 2);
    if (!broadcast(matrix_batch, outer)) return;
    const std::string vectors = plain_shape(batch(), k, matrix_batch);
    const std::string matrices = plain_shape(outer, k, matrix_batch);
    if (square) {
      refusal_if_diagonal_ = fmt::format(
          "{} may be a diagonal matrix, or a vector for each of {} products; save the diagonal "
          "with shape {}, or the vectors with shape {}",
          describe(), k, matrices, vectors);
      return;
    }
    if (std::ranges::any_of(outer, [](Index extent) { return extent != 1; })) {
      fail(
          "{} fits the matrices' batch of {} in two ways; save it with shape {} or {}, to say "
          "which axes the weights vary along",
          describe(), to_string(matrix_batch), vectors, matrices);
    }
  }
  if (as_matrices) {
    form_ = rows == 1 ? Form::row : Form::column;
    if (square) form_ = Form::diagonal;
    shape_ = leading_axes(stored, 2);
    shape_.push_back(k);
    return;
  }

  if (rows == 1 || columns == 1 || rows == columns) {
    fail("{} has {}{}, but {}{}", describe(),
         io::counted(rows == 1 ? columns : rows, "entry", "entries"),
         rows == columns && rows != 1 ? " on its diagonal" : "", reason, info().advice);
  }
  fail("{} must be a row, a column or a diagonal matrix of {}, since {}{}", describe(),
       io::counted(k, "entry", "entries"), reason,
       columns == k && info().advice.empty()
           ? "; for a batch of weight vectors, save a .npy of shape " +
                 plain_shape(batch(), k, matrix_batch)
           : info().advice);
}

std::string Weights::describe() const {
  return fmt::format("D ({}, {})", info().name, to_string(info().shape));
}

double Weights::load_bytes(DType product_type) const {
  const io::MatrixFile& file = source_->file();
  return (form_ == Form::diagonal ? file.diagonal_bytes() : file.load_bytes()) +
         (info().dtype == product_type ? 0 : io::array_bytes(product_type, shape_));
}

double Weights::bytes_read_whole(bool hermitian) const {
  const auto stored = static_cast<double>(source_->input().bytes.size());
  if (hermitian && info().dtype.is_complex()) return 1.5 * stored;
  return form_ == Form::diagonal || !refusal_if_diagonal_.empty() ? stored : 0;
}

Array Weights::load_in_own_type() const {
  if (form_ == Form::diagonal) return source_->file().load_diagonal();
  Array array = source_->file().load();
  if (!refusal_if_diagonal_.empty() && array.view().size() > 0 && !io::find_off_diagonal(array)) {
    fail("{}", refusal_if_diagonal_);
  }
  return array;
}

ConstView Weights::load(DType product_type, bool hermitian, const io::Warn& warn) {
  Array array = load_in_own_type();
  const bool complex = array.dtype().is_complex();
  if (complex && hermitian) {
    if (const auto entry = io::find_imaginary(array)) {
      fail(
          "{}: {}, but Xᴴ·diag(d)·X needs real weights; use --symmetric for Xᵀ·diag(d)·X, or "
          "adb with --adjoint-a",
          info().name, *entry);
    }
  }
  const DType type = complex && !hermitian ? product_type : product_type.real_part();
  if (array.dtype() != type) array = io::convert(array, type, info().name, warn);
  return loaded_.emplace(std::move(array)).view();
}

ConstView Weights::load_as_stored(bool hermitian, const io::Warn& warn) {
  if (hermitian && info().dtype.is_complex()) return load(info().dtype, true, warn);
  return loaded_.emplace(load_in_own_type()).view();
}

ConstView Weights::viewed(const ConstView& stored) const {
  if (form_ == Form::row) return stored.selected(-2, 0);
  return form_ == Form::column ? stored.selected(-1, 0) : stored;
}

}  // namespace diatile::cli
