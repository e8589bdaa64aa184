#include <algorithm>

#include "seda/builtin/line_splitter.hpp"
#include "support/pipelines.hpp"
#include "support/yaml.hpp"

namespace test {

using namespace std::string_literals;

TEST_CASE("a text file gives the same events however it was saved") {
  const std::string expected = "{\"message\":\"é\"}\n{\"message\":\"b\"}\n";
  for (const std::string& bytes :
       {"é\nb\n"s, "é\nb"s, "é\r\nb\r\n"s, "\xef\xbb\xbfé\nb\n"s, "\né\n \t\r\nb\n\n"s,
        "\xff\xfe\xe9\0\r\0\n\0b\0"s, "\xfe\xff\0\xe9\0\n\0b\0\n"s}) {
    CHECK(convert(bytes, {}).out == expected);
  }
  CHECK(convert("\xe9\nb\n", {}, "encoding: latin1").out == expected);
  CHECK(convert("\xe9\0\n\0b\0"s, {}, "encoding: utf-16le").out == expected);
  CHECK(convert("", {}).report.stage("s0").received == 0);
  CHECK(convert("\n\r\n", {}, "keep_blank: true").report.stage("out").completed == 2);
}

TEST_CASE("a line in the wrong encoding fails alone, and its bytes are kept") {
  const Conversion result = convert("a\ncaf\xe9\nb\n", {});
  CHECK(result.report.stage("out").completed == 2);
  // This is the stored form of a failed event. Every later release must be able to read it.
  CHECK(
      result.failed ==
      R"({"stage":"s0","reason":"the line is not valid utf-8; set `encoding` to that of the file",)"
      R"("attempts":1,"origin":{"path":"in","line":2},"event":{"message_base64":"Y2Fm6Q=="}})"
      "\n");
}

TEST_CASE("a line beyond max_line fails alone") {
  const Conversion result =
      convert("12345\r\n123456\n" + std::string(1'000'000, 'x') + "\nlast", {}, "max_line: 5B");
  CHECK(result.out == "{\"message\":\"12345\"}\n{\"message\":\"last\"}\n");
  CHECK(result.report.stage("s0").failed == 2);
  CHECK_CONTAINS(result.failed,
                 R"x(max_line (5 bytes)","attempts":1,"origin":{"path":"in","line":3})x");
}

TEST_CASE("lines are the same wherever the reads fall") {
  const std::string text = "one\r\n\nfar too long a line\ntwo\r\nend";
  for (std::size_t step = 1; step <= text.size(); ++step) {
    seda::builtin::LineSplitter splitter{8};
    std::vector<std::string> lines;
    const auto keep = [&](const auto& line) {
      lines.emplace_back(line.too_long ? "(long)" : line.bytes);
    };
    for (std::size_t at = 0; at < text.size(); at += step) {
      splitter.add(text.copy(splitter.space().data(), step, at));
      while (const auto line = splitter.next("\n")) {
        keep(*line);
      }
    }
    if (const auto line = splitter.rest()) {
      keep(*line);
    }
    CHECK(lines == std::vector<std::string>{"one\r", "", "(long)", "two\r", "end"});
  }
}

}  // namespace test
