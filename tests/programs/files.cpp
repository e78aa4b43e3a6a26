#include "files.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "io/elements.hpp"
#include "io/matrix_file.hpp"

namespace diatile::test {

namespace fs = std::filesystem;

// NOLINTNEXTLINE(misc-no-recursion): one level for each axis.
Table table_of(const ConstView& array) {
  if (array.rank() == 0) return {{io::value_at(array.data(), array.dtype())}};
  Table table(array.rank() == 1 ? 1 : 0);
  for (Index i = 0; i < array.extent(0); ++i) {
    const Table part = table_of(array.selected(0, i));
    if (array.rank() == 1) {
      table[0].push_back(part[0][0]);
    } else {
      table.insert(table.end(), part.begin(), part.end());
    }
  }
  return table;
}

std::string npy_with_header(std::string header, std::string_view data, int version) {
  std::string file = std::string("\x93NUMPY") + static_cast<char>(version) + '\0';
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  while ((file.size() + length_bytes + header.size() + 1) % 64 != 0) header += ' ';
  header += '\n';
  for (std::size_t i = 0; i < length_bytes; ++i)
    file += static_cast<char>(header.size() >> (8 * i));
  return file.append(header).append(data);
}

std::string npy(std::string_view descr, std::string_view shape, std::string_view data,
                bool fortran_order) {
  return npy_with_header(fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}",
                                     descr, fortran_order ? "True" : "False", shape),
                         data);
}

testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\n  wanted: " << part << "\n  within: " << text;
}

std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const ValueError& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

InScratchFolder::InScratchFolder()
    : started_in_(fs::current_path()), folder_(fs::temp_directory_path() / "diatile-test-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot create " + folder_);
  fs::current_path(folder_);
}

InScratchFolder::~InScratchFolder() {
  std::error_code ignored;
  fs::current_path(started_in_, ignored);
  fs::remove_all(folder_, ignored);
}

void InScratchFolder::put(const std::string& name, std::string_view content) {
  fs::remove(name);  // An array may still map the old file.
  std::ofstream(name, std::ios::binary) << content;
}

std::string InScratchFolder::content_of(const std::string& name) {
  std::ostringstream content;
  content << std::ifstream(name, std::ios::binary).rdbuf();
  return content.str();
}

std::string InScratchFolder::listing() {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(".")) names.insert(entry.path().filename());
  std::string joined;
  for (const std::string& name : names) joined.append(joined.empty() ? "" : " ").append(name);
  return joined;
}

Array InScratchFolder::load(const std::string& name) {
  warnings.clear();
  return io::open_matrix(name, [&](const std::string& text) { warnings += text + "\n"; })->load();
}

Table InScratchFolder::read(const std::string& name, std::string_view content) {
  put(name, content);
  return table_of(load(name));
}

void InScratchFolder::expect_refusals(const std::string& name,
                                      const std::vector<Refusal>& refusals) {
  for (const Refusal& refusal : refusals) {
    EXPECT_TRUE(contains(refusal_of([&] { read(name, refusal.content); }), refusal.message))
        << testing::PrintToString(refusal.content);
  }
}

std::string InScratchFolder::data_folder() const {
  const char* const chosen = std::getenv("DIATILE_DATA");
  return fs::path(started_in_) / (chosen == nullptr ? "../shared/data" : chosen);
}

}  // namespace diatile::test
