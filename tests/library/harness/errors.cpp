#include "harness/errors.hpp"

#include <exception>

namespace diatile::test {

testing::AssertionResult throws(const std::function<void()>& call, const std::type_info& type,
                                std::string_view words) {
  try {
    call();
  } catch (const std::exception& error) {
    if (typeid(error) == type && std::string_view(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "it threw " << typeid(error).name() << ": " << error.what();
  }
  return testing::AssertionFailure() << "it threw nothing";
}

}  // namespace diatile::test
