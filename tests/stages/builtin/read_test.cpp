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
      R"({"stage":"s0","reason":"the line is not valid utf-8; set `encoding` to that of the file, )"
      R"(or `invalid: replace`","attempts":1,"origin":{"path":"in","line":2},"event":{"message_base64":"Y2Fm6Q=="}})"
      "\n");
}

TEST_CASE("with `invalid: replace`, a stray byte costs one character") {
  const std::string expected = "{\"message\":\"a\ufffdb\"}\n";
  CHECK(convert("a\xe9"
                "b\n",
                {}, "invalid: replace")
            .out == expected);
  CHECK(convert("a\x81"
                "b\n",
                {}, "invalid: replace, encoding: cp1252")
            .out == expected);
  CHECK(convert("\xff\xfe"
                "a\0\0\xd8"
                "b\0\n\0"s,
                {}, "invalid: replace")
            .out == expected);
}

TEST_CASE("blank lines are counted") {
  CHECK(convert("\na\n \t\r\n\n", {}).report.stage("s0").skipped == 3);
  CHECK(convert("\na\n", {}, "keep_blank: true").report.stage("s0").skipped == 0);
}

TEST_CASE("the zero bytes that a truncation leaves before a text are no part of it") {
  for (const std::size_t hole : {2U, 3U, 7U, 300'000U}) {
    CHECK(convert(std::string(hole, '\0') + "ab\n", {}, "max_line: 100B").out ==
          "{\"message\":\"ab\"}\n");
  }
}

TEST_CASE("a line beyond max_line fails alone") {
  const Conversion result =
      convert("12345\r\n123456\n" + std::string(1'000'000, 'x') + "\nlast", {}, "max_line: 5B");
  CHECK(result.out == "{\"message\":\"12345\"}\n{\"message\":\"last\"}\n");
  CHECK(result.report.stage("s0").failed == 2);
  CHECK_CONTAINS(result.failed,
                 R"x(max_line (5 bytes)","attempts":1,"origin":{"path":"in","line":3})x");
}

TEST_CASE("a file whose lines end in CR alone fails with the cause, and a CR within a line stays") {
  for (const std::string& bytes : {"a\rb\r"s, "a\rb"s, "\xfe\xff\0a\0\r\0b"s}) {
    const Conversion result = convert(bytes, {});
    CHECK(result.out.empty());
    CHECK_CONTAINS(result.failed, "the file's lines end in CR alone");
    CHECK_CONTAINS(result.failed, R"("event":{"message":"a\rb"})");
  }
  CHECK_CONTAINS(convert("a\rb\rc\rd\r", {}, "max_line: 2B").failed, "end in CR alone");
  CHECK(convert("a\r", {}).out == "{\"message\":\"a\"}\n");
  CHECK(convert("a\rb\nc\rd", {}).out == "{\"message\":\"a\\rb\"}\n{\"message\":\"c\\rd\"}\n");
}

TEST_CASE("UTF-16 with no byte-order mark is an error that names the option") {
  const Conversion result = convert("a\0\n\0"s, {});
  CHECK(result.out.empty());
  REQUIRE(result.report.errors.size() == 1);
  CHECK_CONTAINS(result.report.errors.front(),
                 "'in': the file does not start like utf-8 text; set `encoding`");
}

}  // namespace test
