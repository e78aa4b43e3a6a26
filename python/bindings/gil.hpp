// Before 3.14, Python ends a daemon thread that wants the GIL during exit by unwinding its stack.
// That would abort the process, or run destructors without the GIL, so such a thread stays put.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace diatile::python {

/// Runs something that takes the GIL, or runs Python code, which can let go of it at any time.
template <class Body>
decltype(auto) enter_python(const Body& body) {
  try {
    return body();
  } catch (const abi::__forced_unwind&) {
    for (;;) pause();
  }
}

class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    enter_python([&] { PyEval_RestoreThread(thread_); });
  }

 private:
  PyThreadState* thread_;
};

class WithGil {
 public:
  WithGil() : state_(enter_python(PyGILState_Ensure)) {}
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

}  // namespace diatile::python
