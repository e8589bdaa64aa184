#include <csignal>
#include <format>

#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

// Follows `in` into `logs/out`, a link to it, or standard output.
constexpr const char* follow_into_output = R"(
stages:
  in: {type: read, path: in, follow: true, checkpoint: mark}
  out: {type: write, inputs: [in], path: "${OUT:-logs/out}", format: text}
)";

void must_run(const std::string& script) { REQUIRE(shell(script).status == 0); }

}  // namespace

TEST_CASE("after a rotation, the next line goes to the file that the path then names") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", follow_into_output);
  std::string rotation;
  std::string expected = "two\n";
  bool hangs_up = false;
  SUBCASE("renamed") { rotation = "mv logs/out logs/out.1"; }
  SUBCASE("renamed and made anew, with SIGHUP") {
    rotation = "mv logs/out logs/out.1; touch logs/out";
    hangs_up = true;
  }
  SUBCASE("renamed and compressed") { rotation = "mv logs/out logs/out.1; gzip logs/out.1"; }
  SUBCASE("deleted") { rotation = "rm logs/out"; }
  SUBCASE("truncated") { rotation = ": >logs/out"; }
  SUBCASE("its folder removed") { rotation = "rm -r logs"; }
  SUBCASE("its link swapped") { rotation = "ln -sfn logs/next link"; }
  SUBCASE("saved by an editor") {
    rotation = "printf edited >new; mv new logs/out";
    expected = "edited\ntwo\n";
  }
  SUBCASE("added to by someone else") {
    rotation = "printf note >>logs/out";
    expected = "note\ntwo\n";
  }
  must_run("mkdir logs; ln -s logs/out link; echo one >in");
  const Script script{"OUT=link exec seda run -q p.yaml"};
  wait_until([] { return read_file("logs/out") == "one\n"; });
  must_run(rotation);
  if (hangs_up) {
    script.signal(SIGHUP);
  }
  must_run("echo two >>in");
  wait_until([] { return read_file("link").ends_with("two\n"); });
  script.signal(SIGTERM);
  CHECK(script.wait().status == 0);
  // The first line rightly comes again if its file was deleted before the write had returned.
  CHECK(shell("grep -vx one link").out == expected);
  CHECK(std::filesystem::is_symlink("link"));
}

TEST_CASE("lines that come between a copy of the output and its truncation are written again") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", follow_into_output);
  std::string copy = "cp logs/out logs/out.1";
  std::string later = "three\n";
  SUBCASE("before the next line") {}
  SUBCASE("at the end of the run") { later = ""; }
  SUBCASE("the copy is compressed, in a folder of old ones") {
    copy = "mkdir logs/old; gzip <logs/out >logs/old/out.1.gz";
  }
  SUBCASE("the copy ends within a line") { copy += "; printf tw >>logs/out.1"; }
  must_run("mkdir logs; echo 'an older file' >logs/out.2; echo one >in");
  const Script script{"exec seda run -q p.yaml"};
  wait_until([] { return read_file("logs/out") == "one\n"; });
  must_run(copy + "; echo two >>in");
  wait_until([] { return read_file("logs/out") == "one\ntwo\n"; });
  must_run(std::format(": >logs/out; printf '{}' >>in", later));
  wait_until([&] { return read_file("logs/out").ends_with(later); });
  script.signal(SIGTERM);
  CHECK(script.wait().status == 0);
  CHECK(read_file("logs/out") == "two\n" + later);
}

TEST_CASE("a line that has no file to go to ends the run, and comes again in the next") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", follow_into_output);
  std::string command = "exec seda run -q p.yaml";
  std::string damage = "mv logs old; touch logs";
  std::string cause = "cannot open 'logs/out': Not a directory";
  SUBCASE("the path cannot be opened") {}
  SUBCASE("standard output is a deleted file") {
    command = "OUT=- exec seda run -q p.yaml >logs/out";
    damage = "rm logs/out";
    cause = "the file that '-' is redirected to has been deleted";
  }
  must_run("mkdir logs; echo one >in");
  const Script script{"exec 2>errors; " + command};
  wait_until([] { return read_file("logs/out") == "one\n"; });
  must_run(damage + "; echo two >>in");
  CHECK(script.wait().status == 1);
  CHECK_CONTAINS(read_file("errors"), cause);

  const Script next{"OUT=next exec seda run -q p.yaml"};
  wait_until([] { return read_file("next").ends_with("two\n"); });
  next.signal(SIGTERM);
  CHECK(next.wait().status == 0);
}

}  // namespace test
