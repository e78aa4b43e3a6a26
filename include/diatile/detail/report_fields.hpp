// The names of a report's fields, so that JSON and Python cannot come to differ.
#pragma once

#include "diatile/kernels.hpp"

namespace diatile::detail {

/// Each calls `visit(name, value)` for every field. A kernel's launch adds its fields to the
/// kernel's.
void for_each_field(const KernelInfo& kernel, auto&& visit) {
  visit("name", kernel.name);
  visit("symbol", kernel.symbol);
  visit("arch", kernel.arch);
  visit("object", kernel.object);
  visit("module", kernel.module);
  visit("relocatable", kernel.relocatable);
  visit("registers", kernel.registers);
  visit("shared_bytes", kernel.shared_bytes);
  visit("stack_bytes", kernel.stack_bytes);
  visit("spill_instructions", kernel.spill_instructions);
  visit("barriers", kernel.barriers);
  visit("launch_bounds", kernel.launch_bounds);
  visit("required_block", kernel.required_block);
  visit("cluster", kernel.cluster);
  visit("max_threads", kernel.max_threads);
  visit("notes", kernel.notes);
  if (!kernel.launch) return;
  visit("fits", kernel.launch->fits);
  visit("exhausted", kernel.launch->exhausted);
  visit("problem", kernel.launch->problem);
  visit("remedy", kernel.launch->remedy);
  visit("largest_block", kernel.launch->largest_block);
  visit("blocks_per_multiprocessor", kernel.launch->blocks_per_multiprocessor);
  visit("occupancy", kernel.launch->occupancy);
  visit("limited_by", kernel.launch->limited_by);
}

void for_each_field(const KernelSupport& gpu, auto&& visit) {
  visit("arch", gpu.arch);
  visit("native", gpu.native);
  visit("by_ptx", gpu.by_ptx);
  visit("without_code", gpu.without_code);
  visit("remedy", gpu.remedy);
}

void for_each_field(const ExpectedKernel& expected, auto&& visit) {
  visit("name", expected.name);
  visit("found", expected.found);
  visit("near", expected.near);
  visit("advice", expected.advice);
}

void for_each_field(const MissingKernel& missing, auto&& visit) {
  visit("name", missing.name);
  visit("source", missing.source);
  visit("line", missing.line);
  visit("cause", missing.cause);
  visit("explanation", missing.explanation);
}

void for_each_field(const KernelReport& report, auto&& visit) {
  visit("ok", report.ok);
  visit("reason", report.reason);
  visit("architectures", report.architectures);
  visit("gpu", report.gpu);
  visit("expected", report.expected);
  visit("missing", report.missing);
  visit("kernels", report.kernels);
  visit("warnings", report.warnings);
}

}  // namespace diatile::detail
