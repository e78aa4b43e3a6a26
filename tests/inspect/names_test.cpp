// Demangling, patterns, and the search for a kernel that is expected.
#include "inspect/names.hpp"

#include "samples.hpp"

namespace diatile::test {
namespace {

class Names : public InScratchFolder {
 protected:
  Names() {
    put("k.ptx", ptx_with("sm_80", {"sharpen", "sharpen_more", "_ZN5image4blurEPfi",
                                    "_Z5scaleIfLi2EEvPT_", "_Z3addPf"}));
  }

  static std::vector<std::string> matching(const std::string& pattern) {
    std::vector<std::string> names;
    for (const KernelInfo& kernel : kernels("k.ptx", {.kernel = pattern}).kernels) {
      names.push_back(kernel.name);
    }
    return names;
  }
  static ExpectedKernel expecting(const std::string& name, bool exact = false) {
    return kernels("k.ptx", {.expect = {name}, .exact = exact}).expected.at(0);
  }
};

TEST_F(Names, AreDemangledAndSorted) {
  EXPECT_THAT(matching(""), ElementsAre("add(float*)", "image::blur(float*, int)",
                                        "scale<float, 2>(float*)", "sharpen", "sharpen_more"));
  const inspect::KernelName name(
      "__nv_static_25__98e790d6_4_u_cu_383202b8__ZN36_GLOBAL__N__98e790d6_4_u_cu_383202b84anonEPf");
  EXPECT_EQ(name.full, "(anonymous namespace)::anon(float*)");
  EXPECT_EQ(name.qualified, "anon");
  EXPECT_TRUE(name.answers_to("anon(float *)"));
}

TEST_F(Names, PatternsFilter) {
  EXPECT_THAT(matching("sharp"), ElementsAre("sharpen", "sharpen_more"));
  EXPECT_THAT(matching("^sharpen$"), ElementsAre("sharpen"));
  EXPECT_THAT(matching("^blur$|_Z3add"), ElementsAre("add(float*)", "image::blur(float*, int)"));
  for (const char* pattern : {"s*<float, ?>", "sc.*float", "scale<float, 2>(float*)",
                              "scale<float,2>(float *)", "scale|"}) {
    EXPECT_THAT(matching(pattern), ElementsAre("scale<float, 2>(float*)")) << pattern;
  }
  EXPECT_THAT(matching("Pf"), IsEmpty());
  EXPECT_EQ(kernels("k.ptx", {.kernel = "blurr"}).reason,
            "no kernel matches \"blurr\" (near names: image::blur(float*, int))");
}

TEST_F(Names, AnExpectedKernelAnswersToEachOfItsNames) {
  for (const char* name :
       {"blur", "image::blur", "::image::blur", "blur(float *,int)", "scale",
        "void image::blur(float*, int)", "_ZN5image4blurEPfi", "scale<float,2>"}) {
    EXPECT_TRUE(expecting(name).found) << name;
  }
  for (const char* name : {"lur", "age::blur", "other::blur", "blur(double*, int)", "float",
                           "scale<double, 2>", "sharp"}) {
    EXPECT_FALSE(expecting(name).found) << name;
  }
  EXPECT_THAT(rows_of(kernels("k.ptx", {.expect = {"sharpen"}})),
              ElementsAre("sharpen compute_80"));
}

TEST_F(Names, MayBeTypedAsTheSourceHasThem) {
  const inspect::KernelName copy("_Z4copyPKfPKSt4pairIKiiE");
  EXPECT_TRUE(copy.answers_to("copy(const float *, const std::pair<const int, int>*)"));
  EXPECT_TRUE(copy.answers_to(copy.full));
  EXPECT_FALSE(copy.answers_to("copy(float*, const std::pair<const int, int>*)"));
  EXPECT_TRUE(inspect::KernelName("_Z1kv").answers_to("k(void)"));
}

TEST_F(Names, LeaveOutAnyReturnType) {
  const inspect::KernelName name("_Z2enILi2EENSt9enable_ifIXgtT_Li1EEvE4typeEPi");
  EXPECT_EQ(name.full, "en<2>(int*)");
  EXPECT_TRUE(name.answers_to("en<2>"));
}

TEST_F(Names, AnAbsentKernelGetsNearNames) {
  EXPECT_THAT(expecting("Sharpen").near, ElementsAre("sharpen", "sharpen_more"));
  EXPECT_THAT(expecting("scale<double, 2>").near, ElementsAre("scale<float, 2>(float*)"));
  EXPECT_THAT(expecting("blir").near, ElementsAre("image::blur(float*, int)"));
  EXPECT_THAT(expecting("transpose").near, IsEmpty());
}

TEST_F(Names, MistakesOfLinkageAreExplained) {
  EXPECT_FALSE(expecting("add", true).found);
  EXPECT_THAT(expecting("add", true).advice, HasSubstr("as _Z3addPf; to load it by its plain name, "
                                                       "declare it extern \"C\""));
  EXPECT_THAT(expecting("add").advice, HasSubstr("extern \"C\""));
  EXPECT_EQ(expecting("sharpen", true).advice, "");
  EXPECT_EQ(expecting("_Z7sharpenPf").advice, "it is extern \"C\", so its symbol is sharpen");
  EXPECT_EQ(expecting("_Z3addPd").advice,
            "that symbol means add(double*), but the file has _Z3addPf");
}

TEST_F(Names, ThatDoubleAtEachStepStayMangled) {
  // Each parameter is a pair of the one before it.
  const auto nested = [](int levels) {
    constexpr std::string_view digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    std::string symbol = "_Z4bomb1pIiiE";
    for (int i = 0; i < levels; ++i) {
      const std::string previous{'S', digits[i / 36], digits[i % 36], '_'};
      symbol.append("S_I").append(previous).append(previous).append("E");
    }
    return symbol;
  };
  EXPECT_EQ(inspect::demangled(nested(1)), "bomb(p<int, int>, p<p<int, int>, p<int, int> >)");
  const inspect::KernelName bomb(nested(60));
  EXPECT_EQ(bomb.full, bomb.symbol);
  EXPECT_TRUE(bomb.answers_to("bomb"));
}

TEST_F(Names, AreSafeText) {
  EXPECT_EQ(inspect::printable("größe·\xF0\x9F\x99\x82"), "größe·\xF0\x9F\x99\x82");
  EXPECT_EQ(inspect::printable("a\x1B[2J\n\x7F"), "a\\x1b[2J\\x0a\\x7f");
  EXPECT_EQ(inspect::printable("\xC2\x9B|\xC0\xAF|\xED\xA0\x80|\xFF|\xE2\x80"),
            "\\xc2\\x9b|\\xc0\\xaf|\\xed\\xa0\\x80|\\xff|\\xe2\\x80");
  EXPECT_EQ(inspect::printable(std::string{'\xE2', '\x80', '\xAE'}), "\\xe2\\x80\\xae");
}

}  // namespace
}  // namespace diatile::test
