#include <format>

#include "seda/builtin/record.hpp"
#include "seda/builtin/regex.hpp"
#include "support/files.hpp"
#include "support/pipelines.hpp"
#include "support/yaml.hpp"

namespace test {

TEST_CASE("max_line is at most 1 GiB") {
  CHECK(convert("a\n", {}, "max_line: 1GiB").report.stage("out").completed == 1);
  CHECK_THROWS_WITH(convert("a\n", {}, "max_line: 1025MiB"), doctest::Contains("up to 1GiB"));
}

TEST_CASE("the value of a field may be nested 512 deep") {
  const auto nested = [](std::size_t depth) {
    return std::format(R"({{"a":{}{}}})", std::string(depth, '['), std::string(depth, ']'));
  };
  CHECK(seda::Record::from_json(nested(512)).to_json() == nested(512));
  CHECK_THROWS_WITH(seda::Record::from_json(nested(513)), doctest::Contains("more than 512 deep"));
}

TEST_CASE("a regex that needs too much memory gives up, and the next search is sound") {
  const seda::builtin::Regex regex{"^((((a|bc))))*$"};
  const std::string line(2'000'000, 'a');
  CHECK_THROWS_WITH(std::ignore = regex.search(line), doctest::Contains("stack limit"));
  CHECK(regex.search("abca").has_value());
}

TEST_CASE("a child may print max_output, and one that never ends its line is cut off there") {
  const auto through = [](std::string_view input, std::string_view options) {
    return convert(std::string{input}, {std::format("type: exec, max_output: 5B, {}", options)});
  };
  for (const char* mode : {"per_event", "persistent"}) {
    const Conversion result =
        through("1234\n12345\n", std::format("mode: {}, command: [cat]", mode));
    CHECK(result.out == "{\"message\":\"1234\"}\n");
    CHECK_CONTAINS(result.failed, "more than max_output, 5 bytes");
    CHECK_CONTAINS(through("a\n", std::format("mode: {}, command: [cat, /dev/zero]", mode)).failed,
                   "more than max_output");
  }
}

TEST_CASE("children that keep dying are started ever more slowly") {
  const Conversion result =
      convert("1\n2\n3\n4\n5\n", {"type: exec, mode: persistent, command: ['false'], workers: 1"});
  CHECK(result.report.stage("s1").failed == 5);
  CHECK(result.report.elapsed >= 10ms + 20ms + 40ms + 80ms);
}

}  // namespace test
