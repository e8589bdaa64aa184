#include "seda/builtin/record.hpp"

#include <format>
#include <random>

#include "seda/builtin/number.hpp"
#include "support/pipelines.hpp"

namespace test {

using seda::Record;
using seda::Value;
using seda::builtin::Number;

TEST_CASE("JSON keeps its order and the spelling of its numbers") {
  const std::string json =
      R"({"z":19.90,"a":123456789012345678901234567890,"e":-1E+400,"t":"é\n\"\\\u0001",)"
      R"("n":{"b":[1.0,true,null,{},[]],"":"x"}})";
  CHECK(Record::from_json(json).to_json() == json);
  CHECK(Record::from_json(" { \"a\" : [ 1 , \"\\u00e9\" ] , \"b\" : 2 }\r").to_json() ==
        R"({"a":[1,"é"],"b":2})");
  CHECK(Record::from_json("{}").to_json() == "{}");
}

TEST_CASE("invalid JSON is refused, however deep the fault lies") {
  for (const std::string json :
       {"", "{", R"({"a":1,})", R"({"a":01})", R"({"a":1.})", R"({"a":[tru]})",
        R"({"a":{"b":nul}})", R"({"a":["\x"]})", R"({"a":1} {"b":2})", R"({"a":1}],[{)",
        R"({"a":1}])", R"({"a":[1 2]})", R"({"a":NaN})", "{\"a\":\"\xff\"}", R"({"a":["x":1]})",
        "[1]"}) {
    INFO(json);
    CHECK_THROWS_AS(Record::from_json(json), std::invalid_argument);
  }
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  CHECK_THROWS_AS(Record::from_json(std::format(R"({{"a":{}}})", deep)), std::invalid_argument);
}

TEST_CASE("a repeated key keeps its first place and its last value") {
  CHECK(Record::from_json(R"({"a":1,"b":2,"a":3})").to_json() == R"({"a":3,"b":2})");
  std::string many = R"({"first":0)";
  for (int i = 0; i < 50'000; ++i) {
    many += std::format(R"(,"key{}":{})", i, i);
  }
  const Record record = Record::from_json(many + R"(,"first":1})");
  CHECK(std::ranges::distance(record) == 50'001);
  CHECK(record.at("first") == Value::number("1"));
}

TEST_CASE("any text survives being written and read") {
  std::mt19937 random{5};
  const std::vector<std::string> pieces{"a",    "a", "a", "a", "a",    "\"",  "\\",
                                        "\x1f", " ", "!", "é", "\x7f", {'\0'}};
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (auto length = random() % 30; length > 0; --length) {
      text += pieces[round % 2 == 0 && length != 1 ? 0 : random() % pieces.size()];
    }
    Record record;
    record.set(text, text);
    record.set("after", 1);
    REQUIRE(Record::from_json(record.to_json()).at(text).text() == text);
  }
}

TEST_CASE("fields are changed in place, even from a view into the same record") {
  Record record{{"in.log", 7}};
  record.set("a", "short");
  record.set("b", std::string(100, 'x'));
  record.set("a", record.at("b"));
  record.set("b", 2);
  record.set("c", Value::null());
  CHECK(record.erase("a"));
  CHECK_FALSE(record.erase("a"));
  CHECK(record.to_json() == R"({"b":2,"c":null})");
  CHECK(record.origin().path == "in.log");
  CHECK_THROWS_AS(record.set("d", "\xff"), std::invalid_argument);
}

TEST_CASE("numbers compare exactly") {
  const std::vector<std::vector<const char*>> ascending{{"-1e3", "-1000.0"},
                                                        {"-0.5", "-.5"},
                                                        {"0", "-0", "0.00", "0e9"},
                                                        {"0.001", "1e-3"},
                                                        {"7", "007", "+7", "7.", "0.7e1"},
                                                        {"9007199254740992"},
                                                        {"9007199254740993"},
                                                        {"1e400"}};
  for (std::size_t i = 0; i < ascending.size(); ++i) {
    for (std::size_t j = 0; j < ascending.size(); ++j) {
      for (const char* other : ascending[j]) {
        INFO(ascending[i].front(), " and ", other);
        CHECK(((Number::parse(ascending[i].front()) <=> Number::parse(other)) == (i <=> j)));
      }
    }
  }
  for (const char* text : {"", "-", ".", "1e", "1x", " 1", "0x10", "inf", "+-1"}) {
    CHECK_FALSE(Number::parse(text).has_value());
  }
}

}  // namespace test
