#include <csignal>
#include <format>

#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

constexpr const char* resume_into_output = R"(
stages:
  in: {type: read, path: in, follow: "${FOLLOW:-false}", checkpoint: mark}
  out: {type: write, inputs: [in], path: out, format: "${FORMAT:-text}"}
)";

// Kills a run once it has written both lines of `in`, and forgets that it has.
void kill_after_writing(std::string_view format) {
  const Script script{std::format("FOLLOW=true FORMAT={} exec seda run -q p.yaml", format)};
  wait_until([] { return lines_in("out") == 2; });
  script.signal(SIGKILL);
  CHECK(script.wait().status != 0);
  std::filesystem::remove("mark");
}

}  // namespace

TEST_CASE("appending removes the line that a killed run has torn") {
  for (const std::string& format : std::vector<std::string>{"text", "json"}) {
    const Sandbox sandbox;
    sandbox.write("p.yaml", resume_into_output);
    sandbox.write("in", "first\nsecond\n");
    kill_after_writing(format);
    const std::string whole = read_file("out");
    std::filesystem::resize_file("out", whole.size() - 3);  // As if the kill had come sooner.
    CHECK(shell(std::format("FORMAT={} seda run p.yaml", format)).status == 0);
    CHECK(read_file("out") == whole.substr(0, whole.find('\n') + 1) + whole);
  }
}

TEST_CASE("appending keeps a last line that someone else wrote") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", resume_into_output);
  sandbox.write("in", "first\nsecond\n");
  std::string edit = R"(printf '{"mess' >>out)";
  SUBCASE("after a run that ended") { CHECK(shell("seda run p.yaml").status == 0); }
  SUBCASE("after a run that was killed") { kill_after_writing("json"); }
  SUBCASE("in the place of a killed run's lines") {
    kill_after_writing("text");
    edit = "printf own >out";
  }
  const std::string before = shell(edit + "; echo third >>in; cat out").out;
  CHECK(shell("FORMAT=json seda run p.yaml").status == 0);
  CHECK(read_file("out").starts_with(before + "\n{"));
  CHECK(read_file("out").ends_with("\n{\"message\":\"third\"}\n"));
}

TEST_CASE("a write error leaves whole lines, and the next run adds exactly the rest") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", resume_into_output);
  CHECK(shell("seq 10000 19999 >in; ulimit -f 8; seda run p.yaml").status == 1);
  CHECK(read_file("out").ends_with("\n11364\n"));
  CHECK(shell("seda run p.yaml && cmp in out").status == 0);
}

TEST_CASE("a source with no checkpoint does not add its lines again unless it is told to") {
  const Sandbox sandbox;
  sandbox.write("in", "line\n");
  sandbox.write("other", "");
  sandbox.write("out", "line\n");
  std::string sources;
  SUBCASE("it follows") { sources = "b: {type: read, path: other}, a: {follow: true,"; }
  SUBCASE("another source has one") {
    sources = "b: {type: read, path: other, checkpoint: mark}, a: {";
  }
  const auto declare = [&](std::string_view if_exists) {
    sandbox.write("p.yaml",
                  std::format("stages: {{{} type: read, path: in}}, out: {{type: write, inputs: "
                              "[a, b], path: out, format: text{}}}}}",
                              sources, if_exists));
  };
  declare("");
  const Outcome refused = shell("seda run p.yaml");
  CHECK(refused.status == 1);
  CHECK_CONTAINS(refused.err, "give `read` a `checkpoint`");
  CHECK(read_file("out") == "line\n");

  declare(", if_exists: append");
  const Script script{"exec seda run p.yaml"};
  wait_until([] { return read_file("out") == "line\nline\n"; });
  script.signal(SIGTERM);
  CHECK(script.wait().status != 1);
}

TEST_CASE("a text that ends in a line feed gets no second one") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
stages:
  in: {type: read, path: in}
  parse: {type: parse, inputs: [in], format: json}
  out: {type: write, inputs: [parse], path: "-", format: text}
)");
  sandbox.write("in", R"({"message":"a\n"}
{"message":""}
{"message":"b\r\n"}
{"message":"c\nd"}
)");
  CHECK(shell("seda run p.yaml").out == "a\n\nb\r\nc\nd\n");
}

TEST_CASE("a run says that it waits for the reader of a FIFO") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(
stages:
  in: {type: generate, count: 1, message: hello}
  out: {type: write, inputs: [in], path: pipe, format: text, if_exists: replace}
)");
  const Script script{"mkfifo pipe; exec seda run -q p.yaml 2>errors"};
  wait_until(
      [] { return read_file("errors") == "seda: waiting for a reader of the FIFO 'pipe'\n"; });
  CHECK(shell("cat pipe").out == "hello\n");
  CHECK(script.wait().status == 0);
  CHECK(std::filesystem::is_fifo("pipe"));
}

TEST_CASE("a field in a path is refused") {
  const Sandbox sandbox;
  const auto validate = [&](std::string_view input, std::string_view checkpoint,
                            std::string_view output) {
    sandbox.write("p.yaml", std::format(R"(stages:
      in: {{type: read, path: ['{}'], checkpoint: '{}'}}
      out: {{type: write, inputs: [in], path: '{}'}})",
                                        input, checkpoint, output));
    return shell("seda validate p.yaml");
  };
  for (const Outcome& outcome :
       {validate("{{host}}.log", "mark", "out"), validate("in", "a/{{host}}", "out"),
        validate("in", "mark", "{{{host}}}.json")}) {
    CHECK(outcome.status == 2);
    CHECK_CONTAINS(outcome.err, "a path cannot take '{{host}}' from a record");
  }
  CHECK(validate("{{a,b},{c,d}}.log", "mark", "{out}").status == 0);
}

}  // namespace test
