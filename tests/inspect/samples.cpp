#include "samples.hpp"

#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace diatile::test {

void WithSamples::SetUp() {
  if (!std::filesystem::exists(sample("complete"))) GTEST_SKIP() << "no samples in " << sample("");
}

std::string WithSamples::sample(const std::string& name) {
  const char* const folder = std::getenv("DIATILE_SAMPLES");
  return std::string(folder != nullptr ? folder : DIATILE_SAMPLES) + "/" + name;
}

KernelInfo only_kernel(const std::string& path, const std::string& name, KernelsOptions options) {
  options.expect = {name};
  const KernelReport report = kernels(path, options);
  if (report.kernels.size() != 1) {
    throw std::runtime_error(path + " has " + std::to_string(report.kernels.size()) + " " + name);
  }
  return report.kernels[0];
}

std::vector<std::string> rows_of(const KernelReport& report) {
  std::vector<std::string> rows;
  rows.reserve(report.kernels.size());
  for (const KernelInfo& kernel : report.kernels) rows.push_back(kernel.name + " " + kernel.arch);
  return rows;
}

std::string ptx_with(const std::string& target, const std::vector<std::string>& kernels) {
  std::string text = "// A sample\n.version 9.0\n.target " + target + "\n.address_size 64\n";
  for (const std::string& kernel : kernels) {
    const std::size_t end = std::min(kernel.find(' '), kernel.size());
    text += ".visible .entry " + kernel.substr(0, end) + "(\n.param .u64 p\n)\n";
    text += kernel.substr(end) + "\n{\nret;\n}\n";
  }
  return text;
}

std::string fatbin_of(const std::vector<FatbinEntry>& entries) {
  const auto store = [](std::string& bytes, std::size_t offset, auto value) {
    std::memcpy(&bytes[offset], &value, sizeof value);
  };
  std::string bytes("\x50\xED\x55\xBA\x01\x00\x10\x00\0\0\0\0\0\0\0\0", 16);
  for (const FatbinEntry& entry : entries) {
    std::string header(64, '\0');
    store(header, 0, entry.kind);
    store(header, 4, std::uint32_t{64});
    store(header, 8, std::uint64_t{entry.bytes.size()});
    store(header, 16, static_cast<std::uint32_t>(entry.bytes.size()));
    store(header, 40, entry.flags);
    store(header, 56, entry.unpacked_size);
    bytes += header + entry.bytes;
  }
  store(bytes, 8, std::uint64_t{bytes.size() - 16});
  return bytes;
}

}  // namespace diatile::test
