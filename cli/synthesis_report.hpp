// What a synthesis reached, for people and as JSON.
#pragma once

#include <string>

#include "cli/console.hpp"
#include "diatile/antenna/synthesis.hpp"

namespace diatile::cli {

/// "any weights, round 3: sidelobes -28.41 dB, bound -28.80 dB".
std::string describe_progress(const antenna::SynthesisProgress& progress);

/// Lines of a summary, from the steering to the notes.
std::string describe_synthesis(const antenna::Synthesis& result);
void add_synthesis(Json& object, const antenna::Synthesis& result);

}  // namespace diatile::cli
