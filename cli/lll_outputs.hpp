// Where `lll` writes its matrices, and in which formats.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/lll_arguments.hpp"
#include "io/basis.hpp"
#include "io/fplll.hpp"
#include "io/save.hpp"

namespace diatile::cli {

class LllOutputs {
 public:
  /// One letter of -of.
  struct Part {
    bool is_transform;
    io::Commas commas = io::Commas::without;
  };

  /// Checks -of and the files' names.
  LllOutputs(const LllArguments& arguments, bool json);

  [[nodiscard]] bool needs_transform() const;
  [[nodiscard]] const std::optional<io::OutputPath>& picture() const { return picture_; }
  /// ", written to a.txt and u.npy", or nothing.
  [[nodiscard]] std::string describe() const;

  /// Throws unless each format can keep the shape of its result.
  void check_hold(const io::Bases& bases) const;
  /// Saves all or none. There is a reduction for each group, and `drawing` is for the picture.
  void save(const io::Bases& bases, std::span<const Reduction> reductions, std::string drawing,
            Console& console) const;

 private:
  struct Output {
    io::OutputPath path;
    std::optional<io::Destination> array;  // Null for fplll's text.
    std::vector<Part> parts;
  };

  void add(const std::string& path, std::vector<Part> parts);
  [[nodiscard]] std::vector<const io::OutputPath*> paths() const;

  std::vector<Output> outputs_;
  std::optional<io::OutputPath> picture_;
};

}  // namespace diatile::cli
