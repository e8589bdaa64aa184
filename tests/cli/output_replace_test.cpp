#include <unistd.h>

#include <csignal>
#include <format>

#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

constexpr const char* parse_and_replace = R"(
stages:
  in: {type: read, path: "${IN:-in}", follow: "${FOLLOW:-false}"}
  parse: {type: parse, inputs: [in], format: json}
  out: {type: write, inputs: [parse], path: "${OUT:-out}", if_exists: replace}
  copy: {type: write, inputs: [in], path: "${COPY:-copy}", format: text, if_exists: replace}
)";

void prepare_replacement(const Sandbox& sandbox) {
  sandbox.write("p.yaml", parse_and_replace);
  sandbox.write("in", "{}\n");
  sandbox.write("out", "good\n");
}

}  // namespace

TEST_CASE("the example makes its result anew") {
  const Sandbox sandbox;
  sandbox.write("orders.ndjson", "{\"paid\":true}\n{\"paid\":false}\n");
  sandbox.write("paid.ndjson", "old\n");
  CHECK(shell(R"(seda run "$SOURCE/examples/rebuild.yaml" && cat paid.ndjson)").out ==
        "{\"paid\":true}\n");
}

TEST_CASE("a run that fails replaces no output, and names what it wrote") {
  const Sandbox sandbox;
  prepare_replacement(sandbox);
  sandbox.write("bad", "{}\nnot json\n");
  const Outcome failed = shell("IN=bad seda run -q p.yaml");
  CHECK(failed.status == 1);
  CHECK_CONTAINS(failed.err,
                 "'out' is left as it was; what this run wrote is in 'out.seda-partial'");
  CHECK(read_file("out") == "good\n");
  CHECK(read_file("out.seda-partial") == "{}\n");
  CHECK_FALSE(std::filesystem::exists("copy"));
  CHECK(shell("COPY=/dev/full seda run p.yaml").status == 1);
  CHECK(read_file("out") == "good\n");

  CHECK(shell("seda run p.yaml && cat out copy && echo *partial").out == "{}\n{}\n*partial\n");
}

TEST_CASE("a run that is stopped halfway replaces nothing") {
  const Sandbox sandbox;
  sandbox.write("out", "good\n");
  sandbox.write("p.yaml", R"(
stages:
  in: {type: generate, count: 2, every: 1h}
  out: {type: write, inputs: [in], path: out, if_exists: replace}
)");
  const Script script{"exec seda run -q p.yaml"};
  wait_until([] { return lines_in("out.seda-partial") == 1; });
  const Outcome second = shell("seda run -q p.yaml");
  CHECK(second.status == 1);
  CHECK_CONTAINS(second.err, "another run is replacing 'out'");
  script.signal(SIGTERM);
  CHECK(script.wait().status == 4);
  CHECK(read_file("out") == "good\n");
  CHECK(lines_in("out.seda-partial") == 1);
}

TEST_CASE("a replacement keeps links and permissions, and a reader of the old file reads on") {
  const Sandbox sandbox;
  prepare_replacement(sandbox);
  const Outcome outcome = shell(R"(mkdir links; ln -s ../out links/out; chmod 604 out; umask 027
    exec 3<out; OUT=links/out seda run p.yaml
    cat - out <&3; readlink links/out; stat -c %a out copy)");
  CHECK(outcome.out == "good\n{}\n../out\n604\n640\n");
  if (::geteuid() == 0) {
    CHECK(shell("chown 12:34 out; seda run p.yaml; stat -c %u:%g out").out == "12:34\n");
  }
}

TEST_CASE("a file that no rename can replace is overwritten once the run has succeeded") {
  const Sandbox sandbox;
  prepare_replacement(sandbox);
  sandbox.write("bad", "{}\nnot json\n");
  const std::string run = "TMPDIR=. OUT=/dev/fd/3 seda run p.yaml 3>>out; cat out";
  CHECK(shell(run).out == "{}\n");
  CHECK(shell("echo *partial*").out == "*partial*\n");
  const Outcome failed = shell("echo good >out; IN=bad " + run + " seda-partial-*");
  CHECK(failed.out == "good\n{}\n");
  CHECK_CONTAINS(failed.err, "what this run wrote is in './seda-partial-");
}

TEST_CASE("behind an endless source, the new lines take the place of the old as they come") {
  const Sandbox sandbox;
  prepare_replacement(sandbox);

  SUBCASE("follow") {}
  SUBCASE("generate") {
    sandbox.write("p.yaml", R"(stages:
      in: {type: generate, every: 1h, message: "{}"}
      out: {type: write, inputs: [in], path: out, format: text, if_exists: replace})");
  }
  const Script script{"FOLLOW=true exec seda run p.yaml"};
  wait_until([] { return read_file("out") == "{}\n"; });
  script.signal(SIGTERM);
  CHECK(script.wait().status == 0);
  CHECK(read_file("out") == "{}\n");
}

TEST_CASE("a run with no failures empties the failures of the last") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
stages:
  in: {type: read, path: in}
  parse: {type: parse, inputs: [in], format: json}
  out: {type: write, inputs: [parse], path: "-", if_exists: replace}
  failures: {type: write, inputs: [parse.failed], path: failures, if_exists: replace}
)");
  CHECK(shell("echo bad >in; seda run p.yaml && wc -l <failures").out == "1\n");
  CHECK(shell("echo {} >in; seda run p.yaml && wc -l <failures").out == "{}\n0\n");
}

TEST_CASE("a pipeline cannot read the partial file that it would write") {
  const Sandbox sandbox;
  prepare_replacement(sandbox);
  sandbox.write("out.seda-partial", "{}\n");
  CHECK(shell("IN=out.seda-partial seda run p.yaml").status == 2);
  CHECK(read_file("out.seda-partial") == "{}\n");
}

}  // namespace test
