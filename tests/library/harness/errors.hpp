#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string_view>
#include <typeinfo>

namespace diatile::test {

/// Whether `call` throws exactly `type`, with `words` in its message.
testing::AssertionResult throws(const std::function<void()>& call, const std::type_info& type,
                                std::string_view words);

}  // namespace diatile::test

#define DIATILE_EXPECT_ERROR(Exception, words, ...) \
  EXPECT_TRUE(::diatile::test::throws([&] { (void)(__VA_ARGS__); }, typeid(Exception), words))
