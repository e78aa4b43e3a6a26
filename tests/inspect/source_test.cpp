// The kernels of a source file that a binary lacks.
#include <filesystem>

#include "samples.hpp"

namespace diatile::test {
namespace {

std::vector<std::string> causes_in(const KernelReport& report) {
  std::vector<std::string> causes;
  causes.reserve(report.missing.size());
  for (const MissingKernel& kernel : report.missing) {
    causes.push_back(std::to_string(kernel.line) + " " + kernel.name + " " + kernel.cause);
  }
  return causes;
}

class CompiledSource : public WithSamples {};

TEST_F(CompiledSource, ShowsWhatNvccLeftOut) {
  const KernelReport report = kernels(sample("lost.cubin"), {.source = {sample("lost.cu")}});
  EXPECT_EQ(report.kernels.size(), 4U);
  EXPECT_THAT(causes_in(report), ElementsAre("15 never_used template", "18 swallowed comment",
                                             "21 excluded preprocessor", "24 lost_use comment",
                                             "28 elsewhere declaration"));
  EXPECT_THAT(report.missing[1].explanation, HasSubstr("on line 17 ends in a backslash"));
  EXPECT_THAT(report.missing[2].explanation, HasSubstr("#ifdef WITH_DOUBLES on line 20"));
  EXPECT_THAT(report.missing[3].explanation, HasSubstr("on line 25 ends in a backslash"));
  EXPECT_FALSE(report.ok);
}

class Source : public InScratchFolder {
 protected:
  static KernelReport compare(const std::string& source, const std::vector<std::string>& symbols) {
    put("k.cu", source);
    put("k.ptx", ptx_with("sm_80", symbols));
    return kernels("k.ptx", {.source = {"k.cu"}});
  }
  static std::vector<std::string> lost(const std::string& source,
                                       const std::vector<std::string>& symbols = {}) {
    return causes_in(compare(source, symbols));
  }
};

TEST_F(Source, CommentsAndLiteralsHoldNoKernels) {
  EXPECT_THAT(lost(R"cu(// __global__ void a() {}
    /* __global__ void b() {} */
    const char* c = "__global__ void c() {} \" __global__ void d() {}";
    const char* e = R"x(" __global__ void e() {} )" )x";
    char quote = '"'; int n = 1'000; __global__ void real() {})cu"),
              ElementsAre("5 real unknown"));
}

TEST_F(Source, HeadingsComeInManyForms) {
  EXPECT_THAT(lost(R"(void __global__ a() {}
    static __global__ __launch_bounds__(32 * (1 + 1), 2) void b(void (*f)(int)) noexcept(true) {}
    __global__ void BOUNDS(64)
    c(int x = f(1)) {}
    template <class T> __global__ std::enable_if_t<sizeof(T) == 4> d(T) {}
    template <class T> __global__ void e(T) requires (ok(T{})) {}
    template <> __global__ void d<int>(int) {}
    extern "C" { __global__ auto f() -> void {} }
    __global__ void ::n::g() {}
    __glo\
bal__ void h() {})"),
              ElementsAre("1 a unknown", "2 b unknown", "4 c unknown", "5 d template",
                          "6 e template", "8 f unknown", "9 n::g unknown", "11 h unknown"));
}

TEST_F(Source, ABackslashSwallowsTheNextLineWithAnyEnding) {
  for (const std::string end : {"\n", "\r\n", " \t\n", "\r"}) {
    EXPECT_THAT(lost("// don't \\" + end + "__global__ void k() {}\n__global__ void kept() {}\n",
                     {"_Z4keptv"}),
                ElementsAre("2 k comment"));
  }
  EXPECT_THAT(lost("// a \\\n__global__\nvoid k() {}"), ElementsAre("3 k comment"));
  EXPECT_THAT(lost("// a \\\n// /* {\nnamespace n { __global__ void k() {} }"),
              ElementsAre("3 n::k unknown"));
}

TEST_F(Source, NamespacesAndOverloadsAreToldApart) {
  const std::string source = R"(using namespace std;
    namespace a { __global__ void k(int) {} }
    namespace b { __global__ void k(int) {} }
    __global__ void over(float* p, pair<int, int> n);
    __global__ void over(float*) {}
    __global__ void over(float*, pair<int, int>) {}
    NAMESPACE_BEGIN __global__ void inner() {} NAMESPACE_END
    namespace c { extern "C" __global__ void plain() {} })";
  EXPECT_THAT(lost(source, {"_ZN1b1kEi", "_Z4overPf4pairIiiE", "_ZN3lib5innerEv", "plain"}),
              ElementsAre("2 a::k unknown", "5 over unknown"));
}

TEST_F(Source, TheOverloadThatIsMissingIsTheOneNamed) {
  EXPECT_THAT(lost("__global__ void k(const float* p, int n) {}\n"
                   "__global__ void k(const int* p, int n) {}",
                   {"_Z1kPKii"}),
              ElementsAre("1 k unknown"));
  EXPECT_THAT(lost("template <class T> __global__ void k(T* p) {}\n"
                   "template <class T> __global__ void k(T* p, int n) {}",
                   {"_Z1kIiEvPT_", "_Z1kIfEvPT_"}),
              ElementsAre("2 k template"));
}

TEST_F(Source, AKernelWithAnotherNumberOfParametersIsAnotherKernel) {
  EXPECT_THAT(lost("__global__ void k(float* p) {}", {"_Z1kPfi"}), ElementsAre("1 k unknown"));
  for (const char* source :
       {"__global__ void k(ARGUMENTS) {}",
        "#define both float* p, int n\n__global__ void k(both) {}",
        "__global__ void k(Pointer<1 << 2> p, int n) {}",
        "#if A\n__global__ void k(float* p, int n)\n#else\n__global__ void k()\n#endif\n{}"}) {
    EXPECT_THAT(lost(source, {"_Z1kPfi"}), IsEmpty()) << source;
  }
  EXPECT_THAT(lost("template <class... T> __global__ void k(T... t) {}", {"_Z1kIJiiEEvDpT_"}),
              IsEmpty());
}

TEST_F(Source, OneInstantiationDoesNotHideAnotherThatIsSwallowed) {
  const std::string source =
      "template <class T> __global__ void k(T*) {}\n// doubles \\\n"
      "template __global__ void k<double>(double*);";
  EXPECT_THAT(lost(source, {"_Z1kIiEvPT_"}), ElementsAre("3 k<double> comment"));
  EXPECT_THAT(lost(source, {"_Z1kIdEvPT_"}), IsEmpty());
}

TEST_F(Source, MacrosAndAttributesAreNotTakenForNames) {
  const KernelReport report =
      compare(R"(#define add add_f32
    __global__ void add() {}
    __global__ void NAME(scale)(float* p) {}
    namespace [[deprecated]] a { __global__ void old() {} }
    namespace b __attribute__((visibility("default"))) { __global__ void seen() {} }
    namespace LIB_NAMESPACE { __global__ void inner() {} })",
              {"_Z7add_f32v", "_Z8my_scalePf", "_ZN1a3oldEv", "_ZN1b4seenEv", "_ZN3lib5innerEv"});
  EXPECT_THAT(causes_in(report), IsEmpty());
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("k.cu:2: "), HasSubstr("k.cu:3: ")));
}

TEST_F(Source, AConditionThatAlwaysHoldsIsNotBlamed) {
  EXPECT_THAT(lost("#ifdef __CUDACC__\ntemplate <int> __global__ void k() {}\n#endif"),
              ElementsAre("2 k template"));
  EXPECT_THAT(compare("#if 1\n#else\n__global__ void k() {}\n#endif", {}).missing.at(0).explanation,
              HasSubstr("excludes it, under the #else of #if 1"));
}

TEST_F(Source, ConditionsAreBlamedOnlyWhereTheyCanBeTheCause) {
  const KernelReport report = compare(R"(#ifndef GUARD
    #define GUARD
    __global__ void guarded() {}
    #if FAST
    __global__ void either(float*) {}
    __global__ void fast() {}
    #else
    __global__ void either(float*) {}
    #endif
    #ifdef USED
    __global__ void there() {}
    template <class T> __global__ void idle(T) {}
    #else
    __global__ void other() {}
    #endif
    #if 0
    #ifdef ANY
    it's off
    __global__ void off() {}
    #endif
    #endif
    #endif)",
                                      {"_Z6eitherPf", "_Z5therev"});
  ASSERT_THAT(causes_in(report),
              ElementsAre("3 guarded unknown", "6 fast preprocessor", "12 idle template",
                          "14 other preprocessor", "19 off preprocessor"));
  EXPECT_THAT(report.missing[3].explanation, HasSubstr("the #else of #ifdef USED on line 13"));
  EXPECT_EQ(report.missing[4].explanation, "the preprocessor excludes it, under #if 0 on line 16");
}

TEST_F(Source, ABinaryOlderThanItsSourceIsStale) {
  namespace fs = std::filesystem;
  compare("__global__ void fresh() {}\ntemplate <int> __global__ void idle() {}", {});
  fs::last_write_time("k.ptx", fs::last_write_time("k.cu") - std::chrono::seconds(1));
  const KernelReport report = kernels("k.ptx", {.source = {"k.cu"}});
  ASSERT_THAT(causes_in(report), ElementsAre("1 fresh stale", "2 idle template"));
  EXPECT_THAT(report.missing[1].explanation, HasSubstr("also older than the source"));
}

TEST_F(Source, AKernelMayBeThereOnlyForOtherArchitectures) {
  compare("__global__ void k() {}", {"_Z1kv"});
  EXPECT_THAT(causes_in(kernels("k.ptx", {.arch = "sm_75", .source = {"k.cu"}})),
              ElementsAre("1 k architecture"));
}

TEST_F(Source, WhatCannotBeCheckedIsSaid) {
  const KernelReport report =
      compare("#define MAKE(name) \\\n __global__ void name() {}\nMAKE(k)", {});
  EXPECT_TRUE(report.ok);
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("k.cu:1: the kernels that this macro writes"),
                                           HasSubstr("spells out no __global__ function")));
  EXPECT_EQ(refusal_of([] { (void)kernels("k.ptx", {.source = {"/bin/sh"}}); }),
            "/bin/sh: this is not source text");
}

}  // namespace
}  // namespace diatile::test
