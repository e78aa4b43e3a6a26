#include "program.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>

namespace diatile::test {

namespace fs = std::filesystem;

pid_t WithProgram::start(const std::string& line) {
  std::string script = "PATH=$0:$PATH; unset DIATILE_DEVICE; exec </dev/null >.out 2>.err\n" + line;
  std::string folder = fs::read_symlink("/proc/self/exe").parent_path();
  if (!fs::exists(folder + "/diatile")) throw std::runtime_error("no diatile in " + folder);
  std::string name = "sh";
  std::string flag = "-c";
  const std::array<char*, 5> arguments{name.data(), flag.data(), script.data(), folder.data()};

  // Tests started in the background inherit an ignored SIGINT.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t every_signal;
  sigfillset(&every_signal);
  posix_spawnattr_setsigdefault(&attributes, &every_signal);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t process = 0;
  const int error =
      posix_spawn(&process, "/bin/sh", nullptr, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw std::runtime_error("cannot start /bin/sh");
  return process;
}

Finished WithProgram::finish(pid_t process) {
  int status = 0;
  waitpid(process, &status, 0);
  Finished finished{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                    content_of(".out"), content_of(".err")};
  fs::remove(".out");
  fs::remove(".err");
  return finished;
}

std::string WithProgram::printed(const std::string& arguments) {
  const Finished finished = shell("diatile " + arguments);
  EXPECT_EQ(finished.status, 0) << arguments << "\n" << finished.err;
  return finished.out;
}

Array WithProgram::result_of(const std::string& arguments) {
  fs::remove("result.npy");
  printed(arguments + " -o result.npy");
  return load("result.npy");
}

void WithProgram::expect_failure(const std::string& arguments, int status,
                                 const std::string& message) {
  const Finished finished = shell("diatile " + arguments);
  EXPECT_EQ(finished.status, status) << arguments;
  EXPECT_TRUE(contains(finished.err, message)) << arguments;
  EXPECT_EQ(finished.out, "") << arguments;
}

void WithProgram::require_gpu() {
  const std::string listed = printed("devices");
  if (listed.find("\ncuda:0") != std::string::npos) return;
  const char* const required = std::getenv("DIATILE_REQUIRE_GPU");
  if (required != nullptr && std::string_view(required) == "1") FAIL() << listed;
  GTEST_SKIP() << listed;
}

void WithProgram::put_small_operands() {
  put("a.csv", "1,2,3\n4,5,6\n");
  put("d.csv", "1\n-2\n0.5\n");
  put("b.csv", "1.0,2\n1,1\n0,1\n");
}

}  // namespace diatile::test
