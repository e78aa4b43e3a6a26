#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "diatile/view.hpp"
#include "io/descriptor.hpp"
#include "io/reading.hpp"

namespace diatile::io {

/// All the bytes of a file. Writing to them never changes the file.
struct InputFile {
  std::string name;  ///< For messages.
  std::string_view bytes;
  std::shared_ptr<void> owner;
  bool is_mapped = false;
  Reading reading{};  ///< For whichever reader gets the file.
  /// For a mapped file. The descriptor is not open if the name has since gone to another file.
  std::function<Descriptor()> reopen{};
};

/// Maps a regular file, and reads a pipe to its end. "-" is standard input. Throws MemoryError for
/// one of over `most_held` bytes, unless it is a .npy file that is mapped.
InputFile open_input(const std::string& path, std::optional<Index> most_held = {});

/// For one of several ranks, which must all see the same bytes: from now on, `open_input` refuses
/// standard input and pipes, and takes fingerprints.
void share_inputs();
/// By path, a hash of the size and both ends of each file that was opened since.
const std::map<std::string, std::size_t>& input_fingerprints();

/// The file as UTF-8 without a byte-order mark. Refuses a binary file, by its kind where known.
InputFile as_text(InputFile file);

}  // namespace diatile::io
