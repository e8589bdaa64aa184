#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <format>

#include "seda/config/isolate.hpp"
#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

// The file `in` goes through one stage, into `out` and `failed`.
void declare(const Sandbox& sandbox, const std::string& stage) {
  sandbox.write("p.yaml", std::format(R"(
stages:
  in: {{type: read, path: in}}
  stage: {{inputs: [in], {}}}
  out: {{type: write, inputs: [stage], path: out, format: text, if_exists: replace}}
  failed: {{type: write, inputs: [stage.failed], path: failed, if_exists: replace}}
)",
                                      stage));
}

void succeed(const std::string& script) {
  const Outcome outcome = shell(script);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
}

// Runs p.yaml as a user with no privileges.
void run_unprivileged(const std::string& program) {
  succeed(std::format(
      R"sh(cp "$(command -v {})" program; chmod -R a+rwX .; {} ./program run p.yaml)sh", program,
      ::geteuid() == 0 ? "setpriv --reuid=65534 --regid=65534 --clear-groups" : ""));
}

// Waits until the processes that `pids` lists have ended.
void await_deaths() {
  succeed(R"(test -s pids; for pid in $(cat pids); do
    while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.01; done; done)");
}

}  // namespace

TEST_CASE("of 1,000 events, a crash, a hang and a memory hog each cost one") {
  const Sandbox sandbox;
  sandbox.write("work.sh", R"(work() { case $1 in
    100) echo the heap is corrupt >&2; kill -SEGV $$;;
    200) sleep 1000 & echo $! >> pids; wait;;
    300) exec tail /dev/zero;;
  esac; echo "$1"; }
  while read -r n; do work "$n"; done)");
  for (const std::string mode : {"per_event", "persistent"}) {
    declare(sandbox,
            "type: exec, command: [sh, work.sh], timeout: 3s, memory_limit: 50MB, mode: " + mode);
    succeed("seq 1000 > in");
    run_unprivileged("seda");
    succeed("grep -vx '[123]00' in | cmp - out");
    const std::string failed = read_file("failed");
    CHECK(lines_in("failed") == 3);
    CHECK_CONTAINS(
        failed,
        "killed by SIGSEGV (memory_limit is 50000000 bytes); its stderr ends: the heap is corrupt");
    CHECK_CONTAINS(failed, "timed out after 3s");
    CHECK_CONTAINS(
        failed,
        R"(memory exhausted","attempts":1,"origin":{"path":"in","line":300},"event":{"message":"300"})");
    await_deaths();
  }
}

TEST_CASE("an isolated type loses one event to a segfault, an endless loop or a leak") {
  const Sandbox sandbox;
  declare(sandbox,
          std::string{"type: hazard, copies: 2, isolate: process, workers: 2, timeout: 3s"} +
              (sanitized ? "" : ", memory_limit: 200MB"));
  succeed(std::format("seq 1000 | sed 's/^100$/segfault/; s/^200$/spin/; s/^300$/{}/' > in",
                      sanitized ? "refuse" : "leak"));
  run_unprivileged("test_hazards");
  succeed("grep -x '[0-9]*' in | sed p | cmp - out");
  const std::string failed = read_file("failed");
  CHECK(lines_in("failed") == 3);
  CHECK_CONTAINS(failed, "killed by SIGSEGV");
  CHECK_CONTAINS(failed, "its stderr ends: working on segfault");
  CHECK_CONTAINS(failed, "timed out after 3s");
  CHECK_CONTAINS(failed, sanitized ? "refused" : "bad_alloc");
}

TEST_CASE("isolation keeps a handler's flush, and what it throws") {
  const Sandbox sandbox;
  sandbox.write("in", "a\nrefuse\nb\n");
  sandbox.write("p.yaml", R"(
stages:
  in: {type: read, path: in}
  hazard: {type: hazard, inputs: [in], isolate: process, retry: {}, copies: "${COPIES:-1}"}
  count: {type: count, inputs: [hazard], isolate: process}
  out: {type: write, inputs: [count, hazard.failed], path: "-"}
)");
  const Outcome outcome = shell("test_hazards run p.yaml");
  CHECK_CONTAINS(outcome.out, R"("reason":"refused","attempts":1,"origin":{"path":"in","line":2})");
  CHECK_CONTAINS(outcome.out, R"({"seen":2})");

  sandbox.write("in", "a\nsegfault\nb\n");
  const Outcome lossy = shell(
      "sed '/^  hazard/s/type: .*/type: simulate, inputs: [in]}/' p.yaml > q.yaml; test_hazards "
      "run q.yaml");
  CHECK(lossy.status == 1);
  CHECK_CONTAINS(lossy.err, "count: its child had died");

  const Outcome broken = shell("COPIES=0 test_hazards run p.yaml");
  CHECK(broken.status == 1);
  CHECK_CONTAINS(broken.err, "hazard: an exception of type int");
}

TEST_CASE("isolation without child_main fails at the start") {
  CHECK_THROWS_WITH(seda::Isolated{{.type = "simulate"}}, doctest::Contains("seda::child_main"));
}

TEST_CASE("a registered source is restarted") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
stages:
  in: {type: flaky, restart: {attempts: 2, backoff: 1ms}}
  out: {type: write, inputs: [in], path: "-"}
)");
  const Outcome outcome = shell("test_hazards run p.yaml");
  CHECK(outcome.out == "{\"call\":1}\n{\"call\":2}\n");
  CHECK(outcome.status == 1);
}

TEST_CASE("no child outlives the command, however that ends") {
  for (const int signal : {SIGTERM, SIGKILL}) {
    const Sandbox sandbox;
    declare(sandbox,
            "type: exec, workers: 3, command: [sh, -c, 'sleep 1000 & echo $$$$ $! >> pids; wait']");
    succeed("seq 3 > in; touch pids; echo 'shutdown_timeout: 200ms' >> p.yaml");
    const Script script{"exec seda run p.yaml"};
    wait_until([] { return lines_in("pids") == 3; });
    script.signal(signal);
    CHECK(script.wait().status != 0);
    await_deaths();
  }
}

TEST_CASE("children leave no zombies and no descriptors, and get none but their own") {
  const Sandbox sandbox;
  sandbox.write("look.sh", R"(echo $(ls /proc/self/fd) / $(ls /proc/$PPID/fd | wc -l) \
    $(grep -s "^PPid:.$PPID$" /proc/[0-9]*/status | wc -l) $(grep -E '^Sig(Blk|Ign)' /proc/self/status))");
  declare(sandbox, "type: exec, workers: 1, command: [sh, look.sh]");
  succeed("seq 40 > in; seda run p.yaml 9< in");
  succeed(
      R"(awk '$1 $2 $3 $4 $5 != "0123/" || $6 > 25 || $7 != 2 || $9 $11 !~ /^0+.?.?0000000$/ { exit 1 }' out)");
  CHECK(lines_in("out") == 40);
}

TEST_CASE("large input, large output and a flood of stderr neither deadlock nor pile up") {
  const Sandbox sandbox;
  succeed(R"(head -c 3000000 /dev/zero | tr '\0' x > in; echo >> in)");
  for (const std::string& mode : std::vector<std::string>{"per_event", "persistent"}) {
    declare(sandbox,
            "type: exec, command: [sh, -c, 'head -c 300000000 /dev/zero >&2; exec cat'], mode: " +
                mode);
    const Outcome outcome = shell("seda run p.yaml && cmp in out");
    CHECK(outcome.status == 0);
    CHECK((sanitized || outcome.peak_kib < 100'000));
  }
  declare(sandbox, "type: exec, command: [yes], max_output: 1MB");
  succeed("seda run p.yaml");
  CHECK_CONTAINS(read_file("failed"), "more than max_output");
}

TEST_CASE("the reason for a child's failure keeps only the end of its stderr") {
  const Sandbox sandbox;
  sandbox.write("in", "event\n");
  declare(sandbox, "type: exec, command: [sh, -c, 'printf %099999d 7 >&2; exit 1']");
  succeed("seda run p.yaml");
  CHECK_CONTAINS(read_file("failed"), ": " + std::string(2047, '0') + "7\"");
}

TEST_CASE("a field stays one argument, and a last exec prints its bytes in order") {
  const Sandbox sandbox;
  sandbox.write("in", "a b\n$(touch x); 'c'\n*\n");
  sandbox.write("p.yaml", R"(
stages:
  in: {type: read, path: in}
  show: {type: exec, inputs: [in], command: [printf, '<%s>\377', "{{message}}"]}
)");
  CHECK(shell("seda run p.yaml").out == "<a b>\377<$(touch x); 'c'>\377<*>\377");
  CHECK_FALSE(fs::exists("x"));
}

TEST_CASE("a command that is unsafe or missing is refused before anything runs") {
  const Sandbox sandbox;
  sandbox.write("in", "a\n");
  for (const auto& [options, message] : std::vector<std::pair<std::string, std::string>>{
           {"command: ['{{message}}']", "must not choose the program"},
           {"command: [sh, -c, 'echo {{message}}']", R"([sh, -c, 'gzip < "$1"', sh, '{{path}}'])"},
           {"command: [env, /bin/bash, -eo, pipefail, -lc, '{{message}}']", "would be run as code"},
           {"command: [flock, lock, -c, 'echo {{message}}']", "would be run as code"},
           {"command: [echo, '{{message}}'], mode: persistent", "can hold no field"},
           {"command: gzip -9", "a list of the program and its arguments"},
           {"command: [cat], isolate: process", "cannot be isolated"},
           {"command: [no-such-program]", "there is no program 'no-such-program'"}}) {
    declare(sandbox, "type: exec, " + options);
    const Outcome outcome = shell("seda run p.yaml");
    CHECK(outcome.status != 0);
    CHECK_CONTAINS(outcome.err, "p.yaml:4:");
    CHECK_CONTAINS(outcome.err, message);
    CHECK_FALSE(fs::exists("out"));
  }
  declare(sandbox, R"(type: exec, command: [sh, -c, 'echo "$1"', sh, '{{message}}'])");
  succeed("seda run p.yaml && cmp in out");
}

TEST_CASE("a persistent child that buffers, or says too much, is named as the cause") {
  const Sandbox sandbox;
  sandbox.write("in", "a\n");
  declare(sandbox, "type: exec, mode: persistent, command: [tr, a, b], timeout: 100ms");
  succeed("seda run p.yaml");
  CHECK_CONTAINS(read_file("failed"), "it probably buffers its output");

  declare(sandbox, R"(type: exec, mode: persistent, command: [sh, -c, 'read x; printf "1\n2\n"'])");
  succeed("seda run p.yaml");
  CHECK_CONTAINS(read_file("failed"), "more than one line");

  declare(sandbox, "type: exec, mode: persistent, command: [tr, a, b]");
  const Script script{"exec seda run p.yaml"};
  wait_until([] { return contains(read_file("stderr"), "stage: the child has not answered"); });
  script.signal(SIGKILL);
  std::ignore = script.wait();
}

TEST_CASE("what a persistent child prints before it reads is no answer") {
  const Sandbox sandbox;
  succeed("seq 20 > in");
  for (
      const char* script :
      {R"(echo hello; exec cat)",
       R"(echo one; sleep 0.05; echo two; while read n; do echo $n; done)",
       R"(echo hello; while printf '> '; read n; do echo $n; done)", R"(echo hello; head -n 1)",
       R"(cat | { sleep 0.05; echo hello; cat; } | cat)",
       R"(exec python3 -uSc 'import select, sys; print("hello"); wait = select.epoll(); wait.register(0, 1)
while wait.poll() and (n := sys.stdin.readline()): print(n.strip())')"}) {
    INFO(std::string{script});
    sandbox.write("child.sh", script);
    declare(sandbox, "type: exec, mode: persistent, workers: 2, command: [sh, child.sh]");
    succeed("seda run p.yaml && cmp in out");
  }
}

TEST_CASE("a child that is too slow to be waited for still has its banner dropped") {
  const Sandbox sandbox;
  sandbox.write("child.sh", "until read -t 0; do sleep 0.05; done; echo hello; exec cat");
  declare(sandbox, "type: exec, mode: persistent, workers: 1, command: [bash, child.sh]");
  succeed("seq 3 > in; seda run p.yaml && cmp in out");
}

TEST_CASE("a second line of output, however late, fails the event that caused it and no other") {
  const Sandbox sandbox;
  sandbox.write("child.sh", R"(while read n; do
    case $n in *3) echo debug;; 5) echo debug; sleep 0.05;; esac
    echo $n
    case $n in *7) echo extra;; 9) sleep 0.05; echo late;; esac
  done)");
  for (const std::string& command :
       std::vector<std::string>{"sh child.sh", "cat | sh child.sh | cat"}) {
    declare(
        sandbox,
        std::format("type: exec, mode: persistent, workers: 2, command: [sh, -c, '{}']", command));
    succeed("seq 100 > in; seda run p.yaml && grep -vxE '.*[37]|5|9' in | cmp - out");
    CHECK(lines_in("failed") == 22);
    CHECK_CONTAINS(read_file("failed"), R"(more than one line: \"9\\nlate\\n\")");
  }
}

TEST_CASE("a child that waits for something else is not taken to wait for its input") {
  const Sandbox sandbox;
  sandbox.write("child.py", R"(import os, select, sys
def wait(descriptor, seconds):
    if sys.argv[1] == "select":
        return select.select([descriptor], [], [], seconds)
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    poll.poll(seconds * 1000)
service = os.pipe()[0]
wait(service, 0.05)
print("connected")
while True:
    wait(0, 1000)
    n = input()
    if n == "2":
        print("debug")
        wait(service, 0.05)
    print(n)
)");
  for (const std::string call : {"select", "poll"}) {
    declare(sandbox,
            std::format(
                "type: exec, mode: persistent, workers: 1, command: [python3, -uS, child.py, {}]",
                call));
    succeed("seq 3 > in; seda run p.yaml && grep -vx 2 in | cmp - out");
    CHECK_CONTAINS(read_file("failed"), R"(more than one line: \"debug\\n2\\n\")");
  }
}

TEST_CASE("a line from a child that then hangs is no answer") {
  const Sandbox sandbox;
  sandbox.write("child.sh", "read n; echo working; touch begun; sleep 1000");
  declare(sandbox, "type: exec, mode: persistent, command: [sh, child.sh]");
  succeed(
      R"(echo 1 > in; echo 'shutdown_timeout: 300ms' >> p.yaml; sed -i 's/, if_exists: replace//' p.yaml
    seda run p.yaml & until [ -e begun ]; do sleep 0.01; done; kill $!; wait $!; [ $? = 3 ])");
  CHECK(lines_in("out") == 0);
}

TEST_CASE("a child that never blocks on its input still answers within a timeout") {
  const Sandbox sandbox;
  sandbox.write("child.sh",
                "echo hello; while until read -t 0; do sleep 0.01; done; read n; do echo $n; done");
  declare(sandbox,
          "type: exec, mode: persistent, workers: 1, timeout: 2s, command: [bash, child.sh]");
  succeed("seq 3 > in; seda run p.yaml && cmp in out");
}

TEST_CASE("a line that a child prints while it has no request fails the run, but no event") {
  const Sandbox sandbox;
  sandbox.write("child.sh",
                R"((until [ -e now ]; do sleep 0.01; done; rm now; echo stray; touch done) &
    exec cat)");
  declare(sandbox, "type: exec, mode: persistent, workers: 1, command: [sh, child.sh]");
  const Outcome outcome = shell(R"(sed -i 's/path: in/path: "-"/; s/path: out,/path: "-",/' p.yaml
    { echo 1; until [ -s out ]; do sleep 0.01; done; touch now
      until [ -e done ]; do sleep 0.01; done; echo 2; } | seda run p.yaml > out)");
  CHECK(read_file("out") == "1\n2\n");
  CHECK(outcome.status == 1);
  CHECK_CONTAINS(outcome.err, "more lines than it was given");
}

TEST_CASE("a key stays with one child, and the keys are spread over the children") {
  const Sandbox sandbox;
  sandbox.write("child.sh", "while read key; do echo $key $$; done");
  succeed("seq 1000 | awk '{ print $1 * $1 % 23 }' > in");  // Twelve keys.
  for (const std::string& type : std::vector<std::string>{
           "exec, mode: persistent, command: [sh, child.sh]", "sign, isolate: process"}) {
    for (const auto& [workers, children] : {std::pair{"3", "3\n"}, {"{max: 20}", "12\n"}}) {
      INFO(type, ", ", std::string{workers});
      declare(sandbox,
              std::format("type: {}, key: message, workers: {}, idle_timeout: 1ms", type, workers));
      succeed("test_hazards run p.yaml");
      CHECK(lines_in("out") == 1000);
      CHECK(shell("sort -u out | wc -l").out == "12\n");
      CHECK(shell("cut -d' ' -f2 out | sort -u | wc -l").out == children);
    }
  }
}

TEST_CASE("a key that hangs its child costs the other keys of that child nothing") {
  const Sandbox sandbox;
  sandbox.write("child.sh", "while read key; do [ $key = 3 ] && sleep 1000; echo $key; done");
  declare(sandbox,
          "type: exec, mode: persistent, command: [sh, child.sh], key: message, timeout: 2s, "
          "workers: 4");
  succeed("seq 40 > in; seda run p.yaml && grep -vx 3 in | cmp - <(sort -n out)");
}

TEST_CASE("what an isolated handler prints is no result") {
  const Sandbox sandbox;
  declare(sandbox, "type: sign, isolate: process, workers: 2");
  succeed("seq 50 > in; test_hazards run p.yaml && cut -d' ' -f1 out | cmp - in");
}

TEST_CASE("a child has the scheduling that the command was started with") {
  const Sandbox sandbox;
  sandbox.write("show.sh",
                "grep -sE '^(policy|se.slice) ' /proc/$$/sched; chrt -p $$ | cut -d: -f2");
  declare(sandbox, "type: exec, command: [sh, show.sh]");
  for (const std::string& start : std::vector<std::string>{"chrt --other 0", "chrt --batch 0"}) {
    succeed(std::format("echo 1 > in; {0} seda run p.yaml && {0} sh show.sh | diff - out", start));
  }
}

TEST_CASE("no event is lost to a child that retires, a slow helper or a lack of descriptors") {
  const Sandbox sandbox;
  for (const char* options :
       {"mode: persistent, command: [head, -n1]", "mode: persistent, command: [cat], workers: 16",
        "command: [bash, -c, 'exec > >(sleep 0.01; cat); cat'], workers: 16"}) {
    declare(sandbox, std::string{"type: exec, "} + options);
    // A sanitizer needs descriptors of its own.
    succeed(std::format("seq 200 > in; ulimit -n {}; seda run p.yaml && cmp in out",
                        sanitized ? 500 : 50));
  }
}

TEST_CASE("a helper that outlives the child is not cut off while it prints") {
  const Sandbox sandbox;
  sandbox.write("child.sh", "{ for n in $(seq 40); do echo $n; sleep 0.02; done; } &");
  declare(sandbox, "type: exec, command: [sh, child.sh]");
  succeed("echo 1 > in; seda run p.yaml && seq 40 | cmp - out");
}

TEST_CASE("with format json, a child takes and gives the whole record") {
  const Sandbox sandbox;
  sandbox.write("in", "a\nb\n");
  declare(sandbox,
          "type: exec, mode: persistent, format: json, command: [sed, -u, 's/\"a\"/\"A\"/; /b/d;']"
          ", timeout: 1s");
  succeed("seda run p.yaml");
  CHECK(read_file("out") == "A\n");
  CHECK(lines_in("failed") == 1);
}

TEST_CASE("a child's CPU time counts as its stage's") {
  const Sandbox sandbox;
  declare(sandbox, "type: exec, command: [sh, -c, 'head -c 30000000 /dev/zero | sha256sum']");
  const OneCpu pinned;
  succeed("seq 12 > in; seda run p.yaml --report report");
  const auto report = seda::Record::from_json(read_file("report"));
  const auto stage = seda::Record::from_json(
      seda::Record::from_json(report.at("stages").text()).at("stage").text());
  CHECK(stage.at("verdict").text() == "cpu_bound");
}

TEST_CASE("a frozen branch holds up its sibling only if it blocks, and is named") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
shutdown_timeout: 200ms
stuck_after: 100ms
stages:
  in: {type: generate, count: 5000}
  frozen: {type: simulate, inputs: [in], hang_every: 1, workers: 1, queue: {capacity: 10, when_full: "${FULL}"}}
  out: {type: write, inputs: [in], path: out}
  lost: {type: discard, inputs: [frozen.failed]}
)");
  for (const std::string& policy : std::vector<std::string>{"reject", "drop_oldest", "block"}) {
    fs::remove("stderr");
    fs::remove("out");
    const Script script{"FULL=" + policy + " exec seda run p.yaml"};
    wait_until([] { return contains(read_file("stderr"), "frozen: stuck. "); });
    wait_until([&] { return (lines_in("out") == 5000) == (policy != "block"); });
    script.signal(SIGTERM);
    const Outcome outcome = script.wait();
    CHECK(outcome.status == 3);
    CHECK_CONTAINS(outcome.err, "the bottleneck is frozen");
  }
}

}  // namespace test
