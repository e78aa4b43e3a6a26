#include "diatile/adb.hpp"

#include "cli/options.hpp"
#include "cli/product_job.hpp"

namespace diatile::cli {
namespace {

constexpr const char* examples = R"(  diatile adb a.npy d.npy b.npy -o c.npy
  diatile adb a.csv b.csv                              A·B, printed as text
  diatile adb v.npy lambda.txt v.npy --adjoint-b       V·diag(lambda)·Vᴴ
  diatile adb l.mtx d.mtx l.mtx --transpose-b --alpha -1 --initial k.mtx
                                                       K − L·diag(d)·Lᵀ
  diatile adb a.csv b.csv --precision 256              exact for integers, or else to 256 bits)";

struct Arguments {
  std::string a, second;
  std::optional<std::string> third, triangle;
  Modifiers modify_a, modify_b;
  bool conjugate_d = false;
  ProductArguments product;
};

ExitStatus run(Arguments& arguments, const Settings& settings, Console& console) {
  const Triangle triangle = parse_triangle(arguments.triangle.value_or("both"));
  if (arguments.third) arguments.product.weights = arguments.second;
  ProductJob job("adb", arguments.product, settings, console);
  const Operand a("A", job.open(arguments.a), arguments.modify_a, VectorIs::row);
  // Pipes that one program fills in turn must be read in the order given.
  if (arguments.third && arguments.second != "none") job.open(arguments.second);
  const Operand b("B", job.open(arguments.third.value_or(arguments.second)), arguments.modify_b,
                  VectorIs::column);

  const std::string reason =
      fmt::format("{} has {}", a.describe(), io::counted(a.columns(), "column"));
  if (b.rows() != a.columns()) {
    io::fail("{} has {}, but {}", b.describe(), io::counted(b.rows(), "row"), reason);
  }
  const auto describe = [&](const ProductCall& call) {
    const auto d =
        call.weights && arguments.conjugate_d ? call.weights->conjugated() : call.weights;
    using Described = detail::streaming::Product;
    return Described{
        Described::Kind::general,         call.matrices[0], d, call.matrices[1], {}, call.result,
        {call.alpha, call.beta, triangle}};
  };
  const auto compute = [&](const ProductCall& call) {
    const auto product = describe(call);
    adb(call.context, product.a, product.d, product.b, product.c, product.options);
  };
  job.run({.matrices = {a, b},
           .rows = a.rows(),
           .columns = b.columns(),
           .k = a.columns(),
           .reason_for_k = reason,
           .half_the_work = triangle != Triangle::both,
           .writes_every_entry = triangle == Triangle::both,
           .compute = compute,
           .describe = describe});
  return ExitStatus::done;
}

}  // namespace

Command adb_command() {
  const auto arguments = std::make_shared<Arguments>();
  std::vector<Option> options{
      {"A", "FILE", "An m×k matrix, or a batch of them", &arguments->a},
      {"D", "FILE", "k weights, as a row, a column or a diagonal matrix; or none",
       &arguments->second},
      {"B", "FILE", "A k×n matrix, or a batch of them. Two files are A and B", &arguments->third}};
  arguments->product.add_options(options, "C");
  options.push_back({"--triangle", "PART",
                     "Compute only the lower or upper one; the rest is 0, or initial",
                     &arguments->triangle});
  arguments->modify_a.add_options(options, "A");
  options.push_back({"--conjugate-d", "", "Use the conjugate of D", &arguments->conjugate_d});
  arguments->modify_b.add_options(options, "B");
  return {"adb", "The weighted product C = A·diag(d)·B", examples, options,
          [arguments](const Settings& settings, Console& console) {
            return run(*arguments, settings, console);
          }};
}

}  // namespace diatile::cli
