#include "diatile/gram.hpp"

#include "cli/product_job.hpp"

namespace diatile::cli {
namespace {

constexpr const char* examples = R"(  diatile gram x.npy --weights w.npy -o g.npy
  diatile gram x.csv                                   Xᵀ·X, printed as text
  diatile gram a.mtx --adjoint-x --weights d.txt       A·diag(d)·Aᴴ
  diatile gram more.npy --initial g.npy -o g.npy       add more rows to G
  diatile gram x.csv --precision 256                   exact for integers, or else to 256 bits)";

struct Arguments {
  std::string x;
  Modifiers modify_x;
  bool symmetric = false;
  ProductArguments product;
};

ExitStatus run(const Arguments& arguments, const Settings& settings, Console& console) {
  ProductJob job("gram", arguments.product, settings, console);
  const Operand x("X", job.open(arguments.x), arguments.modify_x, VectorIs::column);
  const auto compute = [&](const ProductCall& call) {
    gram(call.context, call.matrices[0], call.weights, call.result,
         {.alpha = call.alpha, .beta = call.beta, .conjugate = !arguments.symmetric});
  };
  const auto describe = [&](const ProductCall& call) {
    return detail::streaming::Product::gram(call.matrices[0], call.weights, {}, call.result,
                                            {call.alpha, call.beta, !arguments.symmetric});
  };
  job.run({.matrices = {x},
           .rows = x.columns(),
           .columns = x.columns(),
           .k = x.rows(),
           .reason_for_k = fmt::format("{} has {}", x.describe(), io::counted(x.rows(), "row")),
           .hermitian = !arguments.symmetric,
           .half_the_work = true,
           .compute = compute,
           .describe = describe});
  return ExitStatus::done;
}

}  // namespace

Command gram_command() {
  const auto arguments = std::make_shared<Arguments>();
  std::vector<Option> options{
      {"X", "FILE", "A k×n matrix, or a batch of them", &arguments->x},
      {"--weights", "D", "k weights, as a row, a column or a diagonal matrix",
       &arguments->product.weights}};
  arguments->product.add_options(options, "G");
  options.push_back({"--symmetric", "", "For complex X, compute Xᵀ·diag(d)·X; d may be complex",
                     &arguments->symmetric});
  arguments->modify_x.add_options(options, "X");
  return {"gram",
          "The weighted Gram matrix G = Xᴴ·diag(d)·X",
          examples,
          options,
          [arguments](const Settings& settings, Console& console) {
            return run(*arguments, settings, console);
          },
          true};
}

}  // namespace diatile::cli
