// Antenna and microphone arrays, from a layout to a pattern, its figures and a plot; see
// docs/antenna.md.
#pragma once

#include "diatile/antenna/angles.hpp"
#include "diatile/antenna/antenna.hpp"
#include "diatile/antenna/element.hpp"
#include "diatile/antenna/figures.hpp"
#include "diatile/antenna/layout.hpp"
#include "diatile/antenna/mask.hpp"
#include "diatile/antenna/pattern.hpp"
#include "diatile/antenna/plot.hpp"
#include "diatile/antenna/sweep.hpp"
#include "diatile/antenna/synthesis.hpp"
#include "diatile/antenna/taper.hpp"
#include "diatile/antenna/trials.hpp"
