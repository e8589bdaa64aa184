#include <algorithm>
#include <ctime>
#include <format>

#include "seda/config/pipeline_file.hpp"
#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

// Empty if the file is good. Each variable holds a mebibyte.
std::string refusal_of(const std::string& yaml) try {
  seda::config::PipelineFile::parse(yaml, "p.yaml", {},
                                    [](const std::string&) { return std::string(1 << 20, 'x'); });
  return "";
} catch (const seda::config::ConfigError& error) {
  return error.what();
}

// `{0}` in the pattern counts from 0.
std::string repeated(std::string_view pattern, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    text += std::vformat(pattern, std::make_format_args(i));
  }
  return text;
}

std::string after_a_source(const std::string& stages) {
  return "stages:\n  a: {type: generate}\n" + stages;
}

}  // namespace

TEST_CASE("a file may have 2,000 stages, and their files are compared in little time") {
  const Sandbox sandbox;
  const auto writers = [](int count) {
    return after_a_source(repeated("  s{0}: {{type: write, inputs: a, path: out{0}}}\n", count));
  };
  CHECK_CONTAINS(refusal_of(writers(2000)), "p.yaml:1:1: there are more than 2000 stages");
  const std::clock_t start = std::clock();
  CHECK(refusal_of(writers(1999)).empty());
  CHECK(std::clock() - start < 15 * CLOCKS_PER_SEC);
}

TEST_CASE("a file may be 4 MiB long and 64 deep, and an endless one is not read to its end") {
  const std::string good = after_a_source("  b: {type: discard, inputs: a}\n");
  const auto nested = [&](std::size_t depth) {
    return good + "x-deep: " + std::string(depth - 1, '[') + std::string(depth - 1, ']');
  };
  CHECK(refusal_of(nested(64)).empty());
  CHECK_CONTAINS(refusal_of(nested(65)), "p.yaml:4:72: values are nested more than 64 deep");
  CHECK_CONTAINS(refusal_of(good + std::string((4 << 20) - good.size() + 1, '#')),
                 "larger than 4 MiB");
  CHECK_THROWS_WITH(seda::config::PipelineFile::load("/dev/zero"),
                    "/dev/zero:1:1: the file is larger than 4 MiB");
}

TEST_CASE("a flood of brackets is refused before the YAML parser can hoard it") {
  CHECK_CONTAINS(refusal_of(std::string(250'001, '[')), "250000 commas and opening brackets");
}

TEST_CASE("neither aliases nor variables can multiply text without bound") {
  const std::string text(1 << 16, 'x');
  CHECK_CONTAINS(refusal_of(std::format("x-a: &a {}\nx-b: [{}]", text, repeated("*a, ", 300))),
                 "16 MiB of text");
  CHECK_CONTAINS(refusal_of("stages: " + repeated("${{V{0}}}", 17)),
                 "p.yaml:1:9: variables add more than 16 MiB");
}

TEST_CASE("the check stops at 100 problems, and says so") {
  for (const std::string& options : {"inputs: [" + repeated("gone{0}, ", 300) + "]",
                                     "inputs: a, " + repeated("option{0}: 1, ", 300)}) {
    const std::string lines = refusal_of(after_a_source("  b: {type: discard, " + options + "}"));
    CHECK(std::ranges::count(lines, '\n') == 100);
    CHECK_CONTAINS(lines, "the check stopped at 100 problems");
  }
}

}  // namespace test
