#pragma once

namespace diatile::cli {

/// From now on, a signal that ends the program first removes its unfinished files.
void handle_signals();

}  // namespace diatile::cli
