// What every subcommand promises: reports, exit statuses, streams and safe output.
#include <fcntl.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include <array>
#include <csignal>
#include <nlohmann/json.hpp>

#include "diatile/version.hpp"
#include "io/descriptor.hpp"
#include "program.hpp"

namespace diatile::test {
namespace {

using nlohmann::json;

class Conventions : public WithProgram {
 protected:
  Conventions() { put_small_operands(); }

  // A row whose Gram matrix is n×n, with long digits.
  static void put_wide_row(int n) {
    std::string row;
    for (int i = 0; i < n; ++i) row += "0.123456789 ";
    put("wide", row);
  }
};

// What arrives within ten seconds.
std::string read_when_ready(const io::Descriptor& source) {
  pollfd waiting{source.get(), POLLIN, 0};
  std::array<char, 4096> bytes{};
  if (poll(&waiting, 1, 10'000) != 1) return {};
  const ssize_t count = ::read(source.get(), bytes.data(), bytes.size());
  return {bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

TEST_F(Conventions, HelpHasExamplesAndVersionHasTheNumber) {
  EXPECT_TRUE(contains(printed("--help"), "diatile adb a.npy d.npy b.npy -o c.npy"));
  for (const std::string name :
       {"adb", "gram", "transpose", "ratios", "ldl", "lstsq", "lll", "fourier-sum", "devices"}) {
    EXPECT_TRUE(contains(printed(name + " --help"), "Examples:\n  diatile " + name));
  }
  EXPECT_EQ(printed("--version"), std::string("diatile ").append(version()) + "\n");
}

TEST_F(Conventions, BadUsageEndsWithTwo) {
  for (const Refusal& usage : std::vector<Refusal>{
           {"", "a subcommand is needed"},
           {"grm a.csv", "no subcommand \"grm\""},
           {"gram", "X is required"},
           {"gram a.csv d.csv",
            "\"d.csv\" is one argument too many; if it holds weights, put --weights"},
           {"gram a.csv --weight d.csv", "no option --weight (did you mean --weights?)"},
           {"adb a.csv b.csv --adjoint", "(did you mean --adjoint-a or --adjoint-b?)"},
           {"gram a.csv --colour=red", "there is no option --colour; see"},
           {"gram a.csv --wieghts d.csv", "--wieghts (did you mean --weights?)"},
           {"gram absent.csv", "absent.csv: cannot be opened"},
           {"gram a.csv --weights ''", "is empty"},
           {"gram a.csv --dtype f16", "--dtype is \"f16\""},
           {"gram a.csv --device tpu", "--device is \"tpu\""},
           {"gram a.csv --device cuda:-1", "--device is \"cuda:-1\""},
           {"gram a.csv --threads 0", "--threads is \"0\""},
           {"gram a.csv --threads 2.5", "--threads is \"2.5\""},
           {"gram a.csv --alpha 1,5", "--alpha is \"1,5\""},
           {"gram a.csv --beta 2", "--initial"},
           {"gram a.csv --beta", "--beta needs a value"},
           {"adb a.csv b.csv --triangle left", "--triangle is \"left\""},
           {"gram a.csv --json -o /dev/stdout", "give -o a file"},
           // The output is checked before any input is opened.
           {"gram absent.csv -o g.png", "g.png: the extension picks the format"},
           {"gram absent.csv -o nowhere/g.npy", "there is no folder nowhere"}}) {
    expect_failure(usage.content, 2, usage.message);
  }
  EXPECT_EQ(listing(), "a.csv b.csv d.csv");
}

TEST_F(Conventions, TheSummaryKeepsOutOfTheData) {
  put("a.csv", "x,y,z\n1,2,3\n4,5,6\n");
  const Finished shown = shell("diatile adb a.csv d.csv b.csv");
  EXPECT_EQ(shown.out, product);
  EXPECT_TRUE(contains(shown.err, "a.csv: 2×3; skipped 1 line of text above line 2\n"));
  EXPECT_TRUE(contains(shown.err, "adb: 2×2 f64 in "));

  const Finished saved = shell("diatile adb a.csv d.csv b.csv -o c.txt");
  EXPECT_TRUE(contains(saved.out, "written to c.txt"));
  EXPECT_EQ(saved.err, "");
  EXPECT_EQ(content_of("c.txt"), product);
}

TEST_F(Conventions, JsonIsOneObject) {
  const json report = json::parse(printed("--threads 3 adb a.csv d.csv b.csv --json --dtype f32"));
  EXPECT_EQ(report.at("device").dump(), "\"cpu\"");
  EXPECT_GT(report.at("seconds").get<double>(), 0);
  EXPECT_NE(report.at("method").get<std::string>(), "");
  EXPECT_EQ(report.at("shape").dump(), "[2,2]");
  EXPECT_EQ(report.at("dtype").dump(), "\"f32\"");
  EXPECT_EQ(report.at("threads").dump(), "3");
  EXPECT_EQ(listing(), "a.csv b.csv d.csv");

  EXPECT_TRUE(json::accept(printed("adb a.csv d.csv b.csv --json -o 'caf\xE9.txt'")));
  EXPECT_EQ(content_of("caf\xE9.txt"), product);
}

TEST_F(Conventions, AResultThatIsNotFiniteGetsAWarning) {
  put("x", "1 1e30");
  const Finished finished = shell("diatile gram x --dtype f32 --json");
  EXPECT_EQ(finished.status, 0);
  EXPECT_TRUE(contains(finished.err, "warning: the result holds NaN or infinity (row 2, column 2"));
  EXPECT_EQ(json::parse(finished.out).at("warnings").size(), 1U);
}

TEST_F(Conventions, DevicesListsTheCpuAndAGpuOrTheReason) {
  const json report = json::parse(printed("devices --json"));
  EXPECT_EQ(report.at("devices").at(0).at("device").dump(), "\"cpu\"");
  const bool has_gpu = report.at("devices").size() > 1;
  EXPECT_TRUE(has_gpu || report.at("gpu_problem").is_string());
  EXPECT_TRUE(contains(printed("devices"), has_gpu ? "\ncuda:" : "\nno usable GPU: "));
}

TEST_F(Conventions, TheFlagOutranksTheVariableAndAnAbsentDeviceIsAnError) {
  expect_failure("gram a.csv --device cuda:99", 3, "cuda:99");
  EXPECT_EQ(shell("DIATILE_DEVICE=cuda:99 diatile gram a.csv").status, 3);
  EXPECT_EQ(shell("DIATILE_DEVICE=cuda:99 diatile gram a.csv --device cpu").status, 0);
  EXPECT_EQ(shell("DIATILE_DEVICE= diatile gram a.csv").status, 0);
  EXPECT_TRUE(contains(shell("DIATILE_DEVICE=tpu diatile gram a.csv").err, "DIATILE_DEVICE is"));
}

TEST_F(Conventions, AJobLargerThanMemoryIsRefused) {
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  put("wide.mtx", banner + "1 100000000 0\n");
  put("tall.mtx", banner + "1000000000000000 2 0\n");
  expect_failure("gram wide.mtx", 3, "the result (100000000×100000000 f64) takes");
  expect_failure("gram tall.mtx", 3, "tall.mtx (1000000000000000×2, held densely) takes");
  expect_failure("transpose tall.mtx", 3, "the result (2×1000000000000000 f64) takes");
  expect_failure("transpose tall.mtx --in-place", 3, "held densely) takes");
  expect_failure("ratios tall.mtx --transposed lt.npy", 3, "the job needs 42.63 PiB");
}

TEST_F(Conventions, InputsMayBePipes) {
  put("x.npy", npy("<f8", "100000, 1", bytes_of(std::vector<double>(100'000, 0.5))));
  EXPECT_EQ(shell("cat x.npy | diatile gram -").out, "25000\n");
  EXPECT_EQ(shell("cat a.csv | diatile adb /dev/stdin d.csv b.csv").out, product);
  EXPECT_EQ(shell("diatile adb a.csv - b.csv < d.csv").out, product);
  EXPECT_EQ(shell("echo 1 2 | diatile adb - - --transpose-b").out, "5\n");
  EXPECT_EQ(shell("(read skipped; diatile gram -) < d.csv").out, "4.25\n");
  expect_failure("gram -", 2, "standard input: the file is empty");
}

TEST_F(Conventions, OutputsMayBeStreams) {
  const std::string adb = "diatile adb a.csv d.csv b.csv -o ";
  const std::string after_old = std::string("old\n") + product;
  EXPECT_EQ(shell(adb + "-").out, product);
  EXPECT_EQ(shell(adb + "/dev/stdout | cat").out, product);
  EXPECT_EQ(shell("echo old; " + adb + "/dev/stdout").out, after_old);
  EXPECT_EQ(shell("echo old >log; " + adb + "/dev/fd/3 3>>log >summary; cat log").out, after_old);
  EXPECT_EQ(shell("mkfifo p.csv; " + adb + "p.csv >summary & cat p.csv; wait").out,
            "-3,-0.5\n-6,1\n");
}

TEST_F(Conventions, TheOutputMayBeAnInput) {
  put("x.npy", npy("<f8", "2, 2", bytes_of<double>({1, 2, 3, 4})));
  printed("adb x.npy x.npy --initial x.npy -o x.npy");
  EXPECT_EQ(table_of(load("x.npy")), (Table{{8, 12}, {18, 26}}));
}

TEST_F(Conventions, AFailedWriteKeepsTheOldFile) {
  put_wide_row(100);
  put("g.csv", "old");
  const Finished finished = shell("ulimit -f 16; diatile gram wide -o g.csv");
  EXPECT_EQ(finished.status, 3);
  EXPECT_TRUE(contains(finished.err, "g.csv: cannot be written: File too large"));
  EXPECT_EQ(content_of("g.csv"), "old");
  EXPECT_EQ(listing(), "a.csv b.csv d.csv g.csv wide");
  expect_failure("gram wide >/dev/full", 3, "standard output: cannot be written: No space");
  expect_failure("gram wide --json >/dev/full", 3, "standard output: cannot be written: No space");
}

TEST_F(Conventions, CtrlCDuringAWriteKeepsTheOldFile) {
  put_wide_row(4000);
  ASSERT_EQ(mkdir("out", 0777), 0);
  put("out/g.csv", "old");
  const io::Descriptor watcher(inotify_init1(IN_CLOEXEC));
  if (inotify_add_watch(watcher.get(), "out", IN_MODIFY) < 0) GTEST_SKIP() << "no inotify here";

  const pid_t process = start("exec diatile gram wide -o out/g.csv");
  EXPECT_TRUE(contains(read_when_ready(watcher), ".tmp"));
  kill(process, SIGINT);
  EXPECT_EQ(finish(process).status, 128 + SIGINT);
  EXPECT_EQ(shell("ls -A out").out, "g.csv\n");
  EXPECT_TRUE(content_of("out/g.csv") == "old");
}

TEST_F(Conventions, ASlowJobShowsProgressOnATerminal) {
  const io::Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (grantpt(terminal.get()) != 0 || unlockpt(terminal.get()) != 0) {
    GTEST_SKIP() << "no pseudo-terminals here";
  }
  ASSERT_EQ(mkfifo("slow", 0666), 0);
  const pid_t process = start(std::string("exec diatile gram slow 2>") + ptsname(terminal.get()));
  {
    const io::Descriptor pipe(open("slow", O_WRONLY | O_CLOEXEC));
    EXPECT_TRUE(contains(read_when_ready(terminal), " s: reading slow"));
    EXPECT_EQ(write(pipe.get(), "3\n", 2), 2);
  }
  EXPECT_EQ(finish(process).out, "9\n");
}

}  // namespace
}  // namespace diatile::test
