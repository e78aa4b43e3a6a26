#include "diatile/device.hpp"

#include <fmt/core.h>

#include "core/backend.hpp"

namespace diatile {

std::string to_string(Device device) {
  return device.is_cuda() ? fmt::format("cuda:{}", device.index()) : "cpu";
}

DeviceList devices() {
  DeviceList list = detail::list_gpus();
  list.usable.insert(list.usable.begin(), detail::describe_cpu());
  return list;
}

}  // namespace diatile
