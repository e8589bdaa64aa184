// The examples do what the docs say.

#include <algorithm>

#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {

TEST_CASE("the reference page is what the tables of options say") {
  const Sandbox sandbox;
  const Outcome tables = shell("seda types --format markdown");
  REQUIRE(tables.status == 0);
  CHECK(read_file(SEDA_SOURCE_DIR "/docs/options.md").ends_with(tables.out));
}

TEST_CASE("a command takes no more than its help shows") {
  const Sandbox sandbox;
  CHECK(shell("seda run a b").err == "seda: 'b' is one argument too many\n");
  CHECK(shell("seda schema a").err == "seda: 'a' is one argument too many\n");
  CHECK(shell("seda run a -q --quiet").err == "seda: '--quiet' is given twice\n");
  CHECK_CONTAINS(shell("seda validate --operand a").err, "'--operand'");
}

TEST_CASE("the examples give the right output") {
  const Sandbox sandbox;
  const auto output_of = [](const std::string& command) {
    const Outcome outcome = shell("cd \"$SOURCE\"; " + command);
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.out;
  };
  CHECK(output_of("example_hello") == "4002000\n");
  CHECK_CONTAINS(output_of("example_starvation"), "a stage each");
  CHECK(output_of("example_orders") == "order 2: there is nothing to pay\nbilled 18500\n");
  CHECK(output_of("example_producer_consumer") == "4000 jobs, 12000 letters\n");
  CHECK(output_of("example_executor") == "42\n");
  CHECK(output_of("example_monitored 0") == "ok\n");
  CHECK_CONTAINS(output_of("seda validate examples/bottleneck.yaml"), "valid");
  CHECK_CONTAINS(output_of("seda run examples/slow.yaml --report -"), R"("completed":2000)");
  CHECK(output_of("example_acknowledged") == "3 acknowledged\n");
  CHECK(output_of("example_frames") == "300 frames in order\n");
  CHECK(output_of("example_accounts") == "balance 500\nnot enough money\n2 entries, balance 501\n");
  CHECK(output_of("example_from_asio_pool") == "40202\n");
  CHECK(output_of("example_tuned examples/tuned.yaml") == "3 workers\n");
  CHECK(output_of("example_typed_stages run examples/typed_stages.yaml") == "{\"area\":25}\n");
  CHECK(output_of("example_custom_type run examples/custom_type.yaml") ==
        "{\"seq\":1,\"message\":\"hello\",\"size\":5}\n{\"seq\":2,\"message\":\"hello\",\"size\":5}"
        "\n");
  CHECK(output_of("seda run examples/alternatives.yaml") ==
        "{\"seq\":1,\"path\":\"/index.html\",\"bytes\":null}\n");
  CHECK(output_of("seda run examples/reshape.yaml") ==
        "{\"total\":19.90,\"label\":\"guest #1\"}\n{\"total\":19.90,\"label\":\"guest #2\"}\n"
        "{\"total\":19.90,\"label\":\"guest #4\"}\n");

  const std::string errors = output_of("seda run examples/access_log.yaml");
  CHECK(std::ranges::count(errors, '\n') ==
        std::stoi(output_of("grep -c '\" [45].. ' examples/data/access.log")));
  CHECK(output_of("example_convert_log examples/data/access.log") == errors);
  CHECK_CONTAINS(read_file("stderr"), R"("line":41)");

  const std::string contained = output_of("example_crash_and_hang");
  CHECK(std::ranges::count(contained, '\n') == 4);
  CHECK_CONTAINS(contained, "killed by SIGABRT; its stderr ends: the heap is corrupt");
  CHECK_CONTAINS(contained, "timed out after 2s");
  CHECK_CONTAINS(contained, R"({"message":"last"})");
}

TEST_CASE("the events that a run has saved as failed can be replayed") {
  const Sandbox sandbox;
  sandbox.write("here", "1");
  const Outcome first =
      shell(R"(printf 'here\nlate\n' | seda run "$SOURCE/examples/checksums.yaml")");
  CHECK(first.out == shell("sha256sum here").out);
  CHECK_CONTAINS(read_file("failed.ndjson"), R"("attempts":2)");
  sandbox.write("late", "2");
  const Outcome second = shell(R"(seda run "$SOURCE/examples/replay.yaml")");
  CHECK(second.out == shell("sha256sum late").out);
}

TEST_CASE("the example of a checkpoint prints only what is new") {
  const Sandbox sandbox;
  sandbox.write("logs/shop/access.log", "a\n");
  const std::string run = R"(seda run "$SOURCE/examples/resume.yaml";)";
  CHECK(shell(run + "echo b >>logs/shop/access.log;" + run).out ==
        "{\"message\":\"a\"}\n{\"message\":\"b\"}\n");
}

}  // namespace test
