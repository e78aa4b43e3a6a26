// Static libraries. libelf reads neither thin ones nor those that end early.
#pragma once

#include <functional>
#include <string_view>

namespace diatile::inspect {

inline bool is_thin_archive(std::string_view bytes) { return bytes.starts_with("!<thin>\n"); }
inline bool is_archive(std::string_view bytes) { return bytes.starts_with("!<arch>\n"); }

/// A thin archive's members have no bytes, and their names are paths from the archive's folder.
void for_each_member(std::string_view archive,
                     const std::function<void(std::string_view name, std::string_view bytes)>& use);

}  // namespace diatile::inspect
