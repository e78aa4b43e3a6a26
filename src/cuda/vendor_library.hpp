// One of the toolkit's libraries, opened at run time so that diatile starts without it.
#pragma once

#include <dlfcn.h>
#include <fmt/core.h>

#include <string>
#include <string_view>

namespace diatile::detail::cuda {

class VendorLibrary {
 public:
  VendorLibrary(std::string_view stem, int version) {
    // The loader's search comes first, and finds a copy that the process already holds.
    const std::string name = fmt::format("lib{}.so.{}", stem, version);
    for (const char* folder : {"", DIATILE_CUDA_LIBRARY_DIR "/", "/usr/local/cuda/lib64/"}) {
      if (handle_ == nullptr) handle_ = dlopen((folder + name).c_str(), RTLD_NOW | RTLD_LOCAL);
    }
  }

  /// Sets `function`, and says whether the library is there and has it.
  template <class Function>
  bool operator()(Function& function, const char* symbol) const {
    function = handle_ == nullptr ? nullptr : reinterpret_cast<Function>(dlsym(handle_, symbol));
    return function != nullptr;
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace diatile::detail::cuda
