#include <format>

#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

// Runs a file whose first three lines would replace `kept`, and whose fourth begins the fault.
void check_refused(const std::string& fault, int line, std::string_view cause) {
  INFO(fault);
  const Sandbox sandbox;
  sandbox.write("kept", "as it was\n");
  sandbox.write("p.yaml", R"(stages:
  in: {type: generate, count: 1}
  out: {type: write, inputs: [in], path: kept, if_exists: replace}
)" + fault + '\n');
  const Outcome outcome = shell("seda run p.yaml");
  CHECK(outcome.status == 2);
  CHECK_CONTAINS(outcome.err, std::format("p.yaml:{}:", line));
  CHECK_CONTAINS(outcome.err, cause);
  CHECK(read_file("kept") == "as it was\n");
}

}  // namespace

TEST_CASE("a faulty file is refused with its line and cause, before any output is opened") {
  check_refused("  in: {type: generate}", 4, "'in' is repeated");
  check_refused("  a: {type: discard, inputs: [in], wrokers: 2}", 4, "did you mean 'workers'?");
  check_refused("  a: {type: discard, inputs: [in], workers: -1}", 4, "found '-1'");
  check_refused("  a: {type: discard, inputs: [in], workers: {min: 8, max: 2}}", 4, "above max");
  check_refused("  a: {type: discard, inputs: [gone]}", 4, "no stage named 'gone'");
  check_refused("  a:\n    type: \"discard", 5, "never closed");
  check_refused("\ta: {type: discard, inputs: [in]}", 4, "a tab");
  check_refused("---\nstages: {}", 5, "a second document");
  check_refused("x-loop: &loop [*loop]", 4, "this alias refers to");
}

TEST_CASE("stages that feed each other are refused, with the cycle spelled out") {
  check_refused("  a: {type: simulate, inputs: [in, a]}", 4, "a -> a");
  check_refused("  a: {type: discard, inputs: [in, a.failed]}", 4, "a -> a");
  check_refused("  a: {type: simulate, inputs: [in, b]}\n  b: {type: simulate, inputs: [a]}", 5,
                "a -> b -> a");
}

TEST_CASE("a write to a file that the pipeline reads is refused before it is touched") {
  check_refused("  a: {type: read, path: ./kept}\n  b: {type: discard, inputs: [a]}", 3, "reads");
}

}  // namespace test
