#include <algorithm>
#include <csignal>
#include <format>

#include "seda/builtin/field_path.hpp"
#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

constexpr const char* copy_input = R"(
stages:
  in: {type: read, path: "${IN:-in}"}
  out: {type: write, inputs: [in], path: "${OUT:-out}", format: text, if_exists: "${IF:-fail}"}
)";

constexpr const char* stuck_sink = R"(
shutdown_timeout: ${TIMEOUT}
stages:
  source: {type: generate}
  stuck: {type: simulate, inputs: [source], hang_every: 1, workers: 1, queue: {capacity: 5}}
  seen: {type: write, inputs: [source], path: seen}
  saved: {type: write, inputs: [stuck.failed], path: saved}
)";

std::string reported(const char* path) {
  const auto report = seda::Record::from_json(read_file("report"));
  seda::Record scratch;
  return std::string{seda::builtin::FieldPath{path}.at(report, scratch).text()};
}

}  // namespace

TEST_CASE("a run ends with a summary and a report") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", copy_input);
  sandbox.write("a.log", "1\n2\n");
  sandbox.write("b.log", "3");
  const Outcome outcome = shell("IN='*.log' seda run p.yaml --report report");
  CHECK(outcome.status == 0);
  CHECK(read_file("out") == "1\n2\n3\n");
  CHECK_CONTAINS(outcome.err, "received");
  CHECK_FALSE(contains(outcome.err, "\x1b"));
  CHECK(reported("stages.out.completed") == "3");
  CHECK(reported("stages.in.emitted") == "3");
  CHECK(shell("echo x | IN=- OUT=- seda run -q p.yaml 2>&1").out == "x\n");
}

TEST_CASE("a rerun neither destroys nor doubles results unless asked to") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", copy_input);
  sandbox.write("in", "new\n");
  sandbox.write("out", "old");
  const Outcome refused = shell("seda run p.yaml");
  CHECK(refused.status == 1);
  CHECK_CONTAINS(refused.err, "'out' exists and is not empty");
  CHECK(shell("IF=append seda run p.yaml && cat out").out == "old\nnew\n");
  CHECK(shell("IF=replace seda run p.yaml && cat out").out == "new\n");
  CHECK(shell("IF=replace IN=/dev/null seda run p.yaml && cat out").out.empty());
}

TEST_CASE("nothing is touched when the file is bad or an input is missing") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", copy_input);
  const Outcome bad = shell("IF=never seda run p.yaml --report report");
  CHECK(bad.status == 2);
  CHECK(bad.err.starts_with("p.yaml:4:"));
  CHECK_FALSE(fs::exists("report"));
  const Outcome missing = shell("seda run p.yaml --report report");
  CHECK(missing.status == 1);
  CHECK_CONTAINS(missing.err, "cannot read 'in': No such file or directory");
  CHECK(reported("stages.out.received") == "0");
  const Outcome checked = shell("seda validate p.yaml");
  CHECK(checked.status == 0);
  CHECK_CONTAINS(checked.err, "cannot read 'in'");
  CHECK(shell("seda run p.yaml --report p.yaml").status == 2);
  CHECK_FALSE(fs::exists("out"));
}

TEST_CASE("a bad line that nothing reads is logged with its origin, and the run exits 1") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", copy_input);
  sandbox.write("in", "good\n\xff\ngood\n");
  const Outcome outcome = shell("seda run -q p.yaml");
  CHECK(outcome.status == 1);
  CHECK(outcome.err.starts_with("seda: in: in:2: the line is not valid utf-8"));
  CHECK(read_file("out") == "good\ngood\n");
}

TEST_CASE("a write error ends the run, and no unwritten event counts as complete") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", copy_input);
  for (const int count : {1, 100'000}) {
    const Outcome outcome =
        shell(std::format("seq {} >in; OUT=/dev/full seda run -q p.yaml --report report", count));
    CHECK(outcome.status == 1);
    CHECK(
        outcome.err.starts_with("seda: out: cannot write '/dev/full': No space left on device\n"));
    CHECK(reported("stages.out.completed") == "0");
  }
  CHECK(shell("ulimit -f 8; seda run -q p.yaml --report report").status == 1);
  CHECK(reported("stages.out.completed") == std::format("{}", lines_in("out")));
}

TEST_CASE("a closed pipe ends the run quietly, with the other outputs whole") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
stages:
  source: {type: generate}
  pipe: {type: write, inputs: [source], path: "-"}
  file: {type: write, inputs: [source], path: out}
)");
  const Outcome outcome = shell("seda run p.yaml --report report | head -1");
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "{\"seq\":1,\"message\":\"\"}\n");
  CHECK(outcome.err.empty());
  CHECK(reported("stages.source.emitted") == std::format("{}", lines_in("out")));
}

TEST_CASE("stages that feed only a broken output do not work on") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
shutdown_timeout: 1h
stages:
  source: {type: generate}
  slow: {type: simulate, inputs: [source], sleep: 100ms, workers: 1}
  out: {type: write, inputs: [slow], path: "${OUT}"}
)");
  CHECK(shell("OUT=- seda run p.yaml --report report | head -1").status == 0);
  CHECK(reported("stages.slow.dropped") != "0");
  CHECK(shell("OUT=/dev/full seda run p.yaml --report report").status == 1);
  CHECK(reported("stages.slow.failed") != "0");
}

TEST_CASE("a closed standard output is an error, and no other file takes its place") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
stages:
  source: {type: generate, count: 1}
  file: {type: write, inputs: [source], path: out}
  stream: {type: write, inputs: [source], path: "-"}
)");
  CHECK(shell("seda run p.yaml >&-").status == 1);
  CHECK(lines_in("out") == 1);
}

TEST_CASE("a signal ends the reading of a silent pipe with success") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", copy_input);
  const Script script{"mkfifo in; exec 3<>in; echo first >&3; exec seda run p.yaml"};
  wait_until([] { return read_file("out") == "first\n"; });
  script.signal(SIGTERM);
  CHECK(script.wait().status == 0);
}

TEST_CASE("a stop behind a stuck stage exits 3 and names it") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", stuck_sink);
  bool impatient = false;
  SUBCASE("at the deadline") {}
  SUBCASE("at a second signal") { impatient = true; }
  // The process leaves its threads behind on purpose.
  const Script script{std::format(
      "TSAN_OPTIONS=report_thread_leaks=0 TIMEOUT={} exec seda run p.yaml --report report",
      impatient ? "1h" : "1s")};
  wait_until([] { return lines_in("seen") >= 6; });
  script.signal(SIGTERM);
  if (impatient) {
    script.signal(SIGINT);
  }
  const Outcome outcome = script.wait();
  CHECK(outcome.status == 3);
  CHECK_CONTAINS(outcome.err,
                 std::format("stuck: {} events abandoned", reported("stages.stuck.abandoned")));
  CHECK(reported("stages.stuck.abandoned") == reported("stages.source.emitted"));
  CHECK(reported("stages.stuck.held") == "0");
  CHECK(reported("stages.saved.completed") == std::format("{}", lines_in("saved")));
}

TEST_CASE("the first Ctrl-C says how much is left, and the second ends the wait") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
shutdown_timeout: 1h
stages:
  source: {type: generate, count: 7}
  slow: {type: simulate, inputs: [source], sleep: 1h, workers: 1}
  seen: {type: write, inputs: [source], path: seen}
)");
  const Script script{"exec seda run p.yaml"};
  wait_until([] { return lines_in("seen") == 7; });
  script.signal(SIGINT);
  wait_until([] { return contains(read_file("stderr"), "\n"); });
  CHECK_CONTAINS(read_file("stderr"), " events are left to finish; a second Ctrl-C ends the wait");
  script.signal(SIGINT);
  CHECK(script.wait().status == 3);
}

TEST_CASE("a full pipe on standard error holds up neither a failing stage nor a stop") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
stages:
  source: {type: generate, rate: 1000/s}
  flaky: {type: simulate, inputs: [source], fail_every: 2}
  out: {type: write, inputs: [flaky], path: out}
)");
  const Script script{R"(
mkfifo log; exec 3<>log
dd if=/dev/zero of=log oflag=nonblock 2>/dev/null
TSAN_OPTIONS=report_thread_leaks=0 exec seda run p.yaml --report report 2>log)"};
  wait_until([] { return lines_in("out") >= 50; });
  script.signal(SIGTERM);
  CHECK(script.wait().status == 1);
  CHECK(reported("stages.flaky.abandoned") == "0");
}

TEST_CASE("--for stops an endless source") {
  const Sandbox sandbox;
  sandbox.write("p.yaml",
                "stages: {a: {type: generate, every: 1h}, b: {type: discard, inputs: a}}");
  CHECK(shell("seda run p.yaml --for 100ms --report report").status == 0);
  CHECK(std::stod(reported("elapsed_s")) >= 0.1);
  CHECK(std::stoi(reported("stages.b.completed")) <= 1);
}

TEST_CASE("a row that hangs at a stop does not keep its source from saying where it is") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
shutdown_timeout: 100ms
stages:
  in: {type: read, path: in, checkpoint: checkpoint}
  work: {type: simulate, inputs: [in], workers: 1, hang_every: 3}
)");
  const Script script{"seq 3 >in; TSAN_OPTIONS=report_thread_leaks=0 exec seda run -q p.yaml"};
  wait_until([] { return contains(read_file("checkpoint"), R"({"gap":4,"line":2,"end":6})"); });
  script.signal(SIGTERM);
  CHECK_CONTAINS(script.wait().err, "not read, because of the stop: in: 'in' from line 3");
}

TEST_CASE("a report that nobody takes does not outlive two signals") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
stages:
  source: {type: generate, count: 1}
  out: {type: discard, inputs: [source]}
)");
  const Script script{R"(
mkfifo report
TSAN_OPTIONS=report_thread_leaks=0 exec seda run -q p.yaml --report report)"};
  wait_until([] { return contains(read_file("stderr"), "report"); });
  script.signal(SIGINT);
  script.signal(SIGTERM);
  CHECK(script.wait().status == 1);
}

TEST_CASE("a stop before the end of the input exits 4 and says where, unless more went wrong") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
stages:
  in: {type: generate, count: 3, every: 1h}
  out: {type: write, inputs: [in], path: "${OUT}"}
)");
  const Script script{"OUT=out exec seda run -q p.yaml --report report"};
  wait_until([] { return lines_in("out") == 1; });
  script.signal(SIGTERM);
  const Outcome outcome = script.wait();
  CHECK(outcome.status == 4);
  CHECK(outcome.err == "seda: not read, because of the stop: in: from event 2 of 3\n");
  CHECK(reported("unread") == R"(["in: from event 2 of 3"])");
  CHECK(shell("OUT=/dev/full seda run p.yaml").status == 1);
}

TEST_CASE("a command that waits for an event is idle") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
stages:
  source: {type: generate, count: 1}
  slow: {type: simulate, inputs: [source], sleep: 2s}
)");
  const Outcome outcome = shell("exec seda run -q p.yaml");
  CHECK(outcome.status == 0);
  CHECK(outcome.cpu_seconds < (sanitized ? 1 : 0.2));
}

TEST_CASE("a huge line is skipped in bounded memory") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", copy_input);
  const auto after_line_of = [](const char* size) {
    return shell(std::format(
        "(head -c {} /dev/zero; echo; echo short) | IN=- OUT=- seda run -q p.yaml", size));
  };
  const Outcome outcome = after_line_of("200M");
  CHECK(outcome.status == 1);
  CHECK(outcome.out == "short\n");
  CHECK(outcome.peak_kib < after_line_of("20M").peak_kib + 50'000);
}

TEST_CASE("a bad command line exits 2 with the cause") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", copy_input);
  for (const auto& entry : std::vector<std::pair<std::string, std::string>>{
           {"", "Usage:"},
           {"rnu", "did you mean 'run'?"},
           {"run", "a pipeline file is needed"},
           {"run gone.yaml", "'gone.yaml': No such file"},
           {"run p.yaml --for 5", "with a unit"},
           {"run p.yaml --lisen 80", "'--lisen'"},
           {"run p.yaml --listen 70000", "a port up to 65535"},
           {"types raed", "did you mean 'read'?"}}) {
    const Outcome outcome = shell("seda " + entry.first);
    CHECK(outcome.status == 2);
    CHECK_CONTAINS(outcome.err, entry.second);
  }
  CHECK(shell("seda --version").out.starts_with("seda 0."));
  CHECK_CONTAINS(shell("seda run --help").out, "--report FILE");
}

TEST_CASE("names stay text in a diagram") {
  const Sandbox sandbox;
  sandbox.write(
      "p.yaml",
      R"(stages: {'a"<b>': {type: generate}, end: {type: discard, inputs: ['a"<b>', 'a"<b>.failed']}})");
  CHECK(shell("seda graph p.yaml").out ==
        "flowchart LR\n  s0[\"a#34;#60;b#62; (generate)\"]\n  s1[\"end (discard)\"]\n"
        "  s0 --> s1\n  s0 -.->|\"failed\"| s1\n");
  CHECK_CONTAINS(shell("seda graph p.yaml --format dot").out,
                 "s0 [label=\"a&#34;&#60;b&#62; (generate)\"];");
}

}  // namespace test
