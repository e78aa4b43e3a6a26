#pragma once

namespace diatile::cli {

/// From now on, a signal that ends the program first removes its unfinished files.
void handle_signals();

/// While this lives, a first Ctrl-C waits for its end, so that a pipe or a redirected file is not
/// left with half of a result. A second does not wait, nor does any if standard output is a
/// terminal.
class DelayedInterrupt {
 public:
  DelayedInterrupt();
  DelayedInterrupt(const DelayedInterrupt&) = delete;
  DelayedInterrupt& operator=(const DelayedInterrupt&) = delete;
  ~DelayedInterrupt();
};

}  // namespace diatile::cli
