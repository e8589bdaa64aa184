// A rotation that falls between Write's look at its path and its write.

#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <functional>
#include <thread>
#include <utility>

#include "seda/builtin/generate.hpp"
#include "seda/builtin/write.hpp"
#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

std::function<void()> before_next_append;

}  // namespace
}  // namespace test

// Write makes this call just before each write that appends, so it is the place to get in between.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
extern "C" int fsetxattr(int file, const char* name, const void* value, size_t size,
                         int flags) noexcept {
  if (test::before_next_append) {
    std::exchange(test::before_next_append, nullptr)();
  }
  return static_cast<int>(::syscall(SYS_fsetxattr, file, name, value, size, flags));
}

namespace test {

TEST_CASE("a line that meets a rotation ends up in exactly one file") {
  using seda::builtin::Write;
  const Sandbox sandbox;
  sandbox.write("out", "old\n");
  std::string rotation;
  std::string once_written = "true";  // What a compressor that is under way goes on to do.
  std::string expected = "old\nnew\n";
  SUBCASE("renamed") { rotation = "mv out out.1"; }
  SUBCASE("deleted") {
    rotation = "rm out";
    expected = "new\n";
  }
  SUBCASE("deleted beside an unrelated archive") {
    rotation = "rm out; echo 'another file' | gzip >out.gz";
    expected = "another file\nnew\n";
  }
  SUBCASE("compressed before the write") { rotation = "mv out out.1; gzip out.1"; }
  SUBCASE("read by the compressor before the write, and deleted after it") {
    rotation = "mv out out.1; gzip -k out.1";
    once_written = "rm out.1";
  }
  SUBCASE("read by the compressor after the write") {
    rotation = "mv out out.1; touch out.1.gz";
    once_written = "gzip <out.1 >out.1.gz; rm out.1";
  }
  std::jthread compressor;
  before_next_append = [&] {
    shell(rotation);
    compressor = std::jthread{
        [&] { shell("while [ -e out.1 ] && ! grep -q new out.1; do :; done; " + once_written); }};
  };

  seda::Graph graph;
  const auto line =
      graph.source<seda::Record>("line", seda::builtin::Generate{.count = 1, .message = "new"});
  graph.sink(
      "out", line, seda::serial,
      seda::batched(Write{
          {.path = "out", .format = Write::Format::text, .if_exists = Write::IfExists::append}}));
  CHECK(run(std::move(graph)).ok());
  REQUIRE(compressor.joinable());
  compressor.join();
  CHECK(shell("shopt -s nullglob; zcat -f out.* ou[t]").out == expected);
}

}  // namespace test
