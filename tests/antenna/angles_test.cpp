#include "diatile/antenna/angles.hpp"

#include <gtest/gtest.h>

namespace diatile::test {
namespace {

using antenna::Angles;
using antenna::Vector3;

TEST(Angles, AxesAreExact) {
  EXPECT_EQ(antenna::direction_of({0, 30}), (Vector3{0, 0, 1}));
  EXPECT_EQ(antenna::direction_of({90, 0}), (Vector3{1, 0, 0}));
  EXPECT_EQ(antenna::direction_of({90, 90}), (Vector3{0, 1, 0}));
  EXPECT_EQ(antenna::direction_of({-90, -270}), (Vector3{0, -1, 0}));
  EXPECT_EQ(antenna::direction_of({180, 720}), (Vector3{0, 0, -1}));
}

TEST(Angles, PhiStaysBelow360AndIsZeroAtThePoles) {
  EXPECT_EQ(antenna::angles_of({0, -1, 0}), (Angles{90, 270}));
  EXPECT_EQ(antenna::angles_of({1, -1e-300, 0}), (Angles{90, 0}));
  EXPECT_EQ(antenna::angles_of({-0.0, 0, -2}), (Angles{180, 0}));
}

}  // namespace
}  // namespace diatile::test
