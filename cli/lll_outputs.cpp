#include "cli/lll_outputs.hpp"

#include <algorithm>
#include <list>

#include "cli/bases.hpp"
#include "cli/profile_plot.hpp"
#include "cli/signals.hpp"
#include "diatile/convert.hpp"
#include "io/elements.hpp"
#include "io/lines.hpp"

namespace diatile::cli {
namespace {

using io::fail;
using Part = LllOutputs::Part;

std::string_view why_not_a_format(char letter) {
  switch (letter) {
    case 'v':
      return "is fplll's inverse transform, which diatile does not write";
    case 't':
      return "is fplll's status, which here is only the exit status";
    case 's':
      return "is fplll's shortest vector, which LLL does not find";
    case 'c':
      return "is fplll's closest vector, which LLL does not find";
    default:
      return "is no format";
  }
}

std::vector<Part> parts_named(const std::string& letters) {
  constexpr std::string_view advice = "give b for the basis and u for the transform, as in -of bu";
  if (letters.empty()) fail("-of is empty; {}", advice);
  std::vector<Part> parts;
  for (std::string_view rest = letters; !rest.empty();) {
    const bool is_transform = io::consume(rest, "u");
    if (!is_transform && !io::consume(rest, "b")) {
      fail("-of {}: {} {}; {}", io::excerpt(letters), io::excerpt(rest.substr(0, 1)),
           why_not_a_format(rest.front()), advice);
    }
    parts.push_back(
        {is_transform, io::consume(rest, "k") ? io::Commas::with : io::Commas::without});
  }
  return parts;
}

ConstView matrices_of(const Reduction& reduction, Part part) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): needs_transform asked for it.
  return part.is_transform ? reduction.transform.value().view() : reduction.basis.view();
}

Extents shape_of(Part part, const io::Bases& bases, const io::OutputPath& path) {
  const Extents& shape = common_shape(bases, path.name());
  return part.is_transform ? shape_of_squares(shape) : shape;
}

std::string as_fplll(const io::Bases& bases, std::span<const Reduction> reductions,
                     const std::vector<Part>& parts) {
  // Room that is not used costs nothing, while growing would copy the text.
  std::size_t room = 0;
  for (const Reduction& reduction : reductions) {
    for (const Part part : parts) room += matrices_of(reduction, part).size() * sizeof(Index);
  }
  std::string text;
  text.reserve(3 * room);
  for (const auto& [group, member] : bases.places) {
    for (const Part part : parts) {
      io::append_fplll(text, io::matrix_at(matrices_of(reductions[group], part), member),
                       part.commas);
    }
  }
  return text;
}

// For bases of one shape that were grouped by the length of their entries.
Array joined(const io::Bases& bases, std::span<const Reduction> reductions, Part part, DType type,
             const Extents& shape) {
  Context host;
  Array all(type, shape);
  for (Index basis = 0; basis < bases.count(); ++basis) {
    const auto [group, member] = bases.places[basis];
    convert(host, io::matrix_at(matrices_of(reductions[group], part), member),
            all.view().selected(0, basis));
  }
  return all;
}

DType widest_type(std::span<const Reduction> reductions, Part part) {
  DType widest = io::i64;
  for (const Reduction& reduction : reductions) {
    const DType type = matrices_of(reduction, part).dtype();
    if (type.size > widest.size) widest = type;
  }
  return widest;
}

}  // namespace

LllOutputs::LllOutputs(const LllArguments& arguments, bool json) {
  std::vector<Part> parts = parts_named(arguments.formats.value_or("b"));
  if (arguments.output || !(json || arguments.only_checks)) {
    add(arguments.output.value_or("-"), std::move(parts));
  } else if (arguments.formats) {
    fail("--json keeps standard output for its report; give -o a file for what -of names");
  }
  if (arguments.transform) add(*arguments.transform, {{true}});
  if (arguments.plot) check_profile_path(picture_.emplace(*arguments.plot));

  const std::vector<const io::OutputPath*> all = paths();
  for (auto path = all.begin(); path != all.end(); ++path) {
    const bool is_printed = (*path)->is_standard_output();
    if (json && is_printed) fail("--json keeps standard output for its report; name a file");
    if (std::any_of(all.begin(), path, [&](auto* other) { return other->is_same_as(**path); })) {
      fail("two results would go to {}; give different files, or -of bu for both matrices in one",
           (*path)->name());
    }
  }
}

void LllOutputs::add(const std::string& path, std::vector<Part> parts) {
  if (io::format_of_name(path).value_or(io::Format::text) == io::Format::text) {
    outputs_.push_back({io::OutputPath(path), {}, std::move(parts)});
    return;
  }
  if (parts.size() > 1 || parts.front().commas == io::Commas::with) {
    fail("{}: with this format, -of is b or u; give --transform another file, or write .txt", path);
  }
  const io::Destination array(path);
  outputs_.push_back({array.path(), array, std::move(parts)});
}

std::vector<const io::OutputPath*> LllOutputs::paths() const {
  std::vector<const io::OutputPath*> all;
  all.reserve(outputs_.size() + 1);
  for (const Output& output : outputs_) all.push_back(&output.path);
  if (picture_) all.push_back(&*picture_);
  return all;
}

bool LllOutputs::needs_transform() const {
  return std::ranges::any_of(outputs_, [](const Output& output) {
    return std::ranges::any_of(output.parts, &Part::is_transform);
  });
}

std::string LllOutputs::describe() const {
  std::string text;
  for (const io::OutputPath* const path : paths()) {
    if (!path->is_standard_output()) {
      text += (text.empty() ? ", written to " : " and ") + path->name();
    }
  }
  return text;
}

void LllOutputs::check_hold(const io::Bases& bases) const {
  for (const auto& [path, array, parts] : outputs_) {
    if (array) array->check_holds(shape_of(parts.front(), bases, path));
  }
}

void LllOutputs::save(const io::Bases& bases, std::span<const Reduction> reductions,
                      std::string drawing, Console& console) const {
  console.progress("writing");
  std::vector<io::Attachment> texts;
  if (picture_) texts.push_back({*picture_, std::move(drawing)});
  std::vector<io::Delivery> arrays;
  std::list<Array> copies;
  for (const auto& [path, array, parts] : outputs_) {
    if (!array) {
      texts.push_back({path, as_fplll(bases, reductions, parts)});
      continue;
    }
    const Part part = parts.front();
    const DType type = widest_type(reductions, part);
    if (type != io::i64 && array->format() == io::Format::npy) {
      fail("{}: the {} has entries too long for the 64 bits of .npy; write .txt", path.name(),
           part.is_transform ? "transform" : "reduced basis");
    }
    if (reductions.size() > 1) {
      copies.push_back(joined(bases, reductions, part, type, shape_of(part, bases, path)));
    }
    arrays.push_back(
        {&*array, reductions.size() > 1 ? copies.back() : matrices_of(reductions[0], part)});
  }
  std::optional<DelayedInterrupt> delay;
  if (std::ranges::any_of(paths(), &io::OutputPath::is_stream)) {
    console.stop_progress();  // A stream may lead to the terminal that it is drawn on.
    delay.emplace();
  }
  io::save_together(arrays, texts);
}

}  // namespace diatile::cli
