#include <csignal>
#include <format>
#include <fstream>

#include "seda/builtin/read.hpp"
#include "seda/config/pipeline_file.hpp"
#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;
using seda::builtin::Read;
using Lines = std::vector<std::string>;

void append(const fs::path& path, std::string_view text) {
  std::ofstream{path, std::ios::app} << text;
}

// A read, and a sink that notes each line as PATH:LINE:TEXT. It stops at the gate for "wait", and
// fails "bad".
struct Reader {
  explicit Reader(const Read::Options& options) {
    seda::Graph graph;
    const auto note = [this](const seda::Record& record) {
      const std::string_view text = record.at("message").text();
      text == "wait" ? gate.pass() : void();
      text == "bad" ? throw std::runtime_error{"bad"} : void();
      lines(std::format("{}:{}:{}", record.origin().path, record.origin().line, text));
    };
    graph.sink("sink", graph.source<seda::Record>("read", Read{options}), seda::serial, note,
               {.queue = {.capacity = 1}});
    pipeline = std::make_unique<seda::Pipeline>(std::move(graph), log.options());
  }

  Lines end(std::size_t count) {
    lines.await(count);
    CHECK(accounted(pipeline->stop()).errors.empty());
    return lines.values();
  }

  Gate gate;
  Collector<std::string> lines;
  Log log;
  std::unique_ptr<seda::Pipeline> pipeline;
};

Lines read_once(const std::string& pattern) {
  Reader reader{{.paths = {pattern}, .checkpoint = "mark"}};
  CHECK(reader.pipeline->wait().errors.empty());
  return reader.lines.values();
}

}  // namespace

TEST_CASE("a followed file is waited for, and so is the rest of a half-written line") {
  const Sandbox sandbox;
  Reader reader{{.paths = {"*.log"}, .follow = true}};
  wait_until([&] { return contains(reader.log.text(), "waiting for '*.log'"); });
  std::ofstream a{"a.log"};
  std::ofstream b{"b.log"};
  a << "\xef\xbb" << std::flush;
  b << "one\r\ntw" << std::flush;
  reader.lines.await(1);
  b << "o\r" << std::flush;
  a << "\xbf"
       "first\n"
    << std::flush;
  reader.lines.await(2);
  b << "\nhalf" << std::flush;
  CHECK(reader.end(3) == Lines{"b.log:1:one", "a.log:1:first", "b.log:2:two"});
}

TEST_CASE("a followed file that is not in the encoding fails alone, and can be read later") {
  const Sandbox sandbox;
  append("a.log", {"a\0\n\0", 4});
  append("b.log", "one\n");
  Reader reader{{.paths = {"*.log"}, .follow = true, .checkpoint = "mark"}};
  reader.lines.await(1);
  append("a.log", {"b\0\n\0", 4});
  append("b.log", "two\n");
  CHECK(reader.end(2) == Lines{"b.log:1:one", "b.log:2:two"});
  CHECK(reader.pipeline->report().stage("read").failed == 1);
  CHECK_CONTAINS(reader.log.text(), "a.log:1");
  CHECK_CONTAINS(reader.log.text(), "set `encoding`");

  Reader wide{{.paths = {"a.log"}, .encoding = "utf-16le", .checkpoint = "mark"}};
  CHECK(wide.end(2) == Lines{"a.log:1:a", "a.log:2:b"});
}

TEST_CASE("a followed file whose lines end in CR alone is named in the log") {
  const Sandbox sandbox;
  std::ofstream writer{"log"};
  writer << "a\rb\r" << std::flush;
  Reader reader{{.paths = {"log"}, .follow = true}};
  wait_until([&] { return contains(reader.log.text(), "'log' has no line feed yet"); });
  CHECK_CONTAINS(reader.log.text(), "CR alone");
  CHECK(reader.end(0).empty());
}

TEST_CASE("rotation behind a slow sink gives every line once") {
  const Sandbox sandbox;
  std::string pattern = "log";
  SUBCASE("by name") {}
  SUBCASE("by a glob that matches the old file too") { pattern = "log*"; }
  append("log", "wait\n");
  Reader reader{{.paths = {pattern}, .follow = true, .checkpoint = "mark"}};
  reader.gate.await_arrivals(1);
  append("log", "a\nb\nc\nd\n");
  fs::rename("log", "log.1");
  append("log", "e\n");
  wait_until([] {
    return contains(read_file("mark"), R"("path":"log.1")") &&
           contains(read_file("mark"), R"("path":"log")");
  });
  fs::rename("log", "log.2");
  append("log", "f\n");
  reader.gate.open();
  reader.lines.await(7);
  append("log.1", "late\n");
  reader.lines.await(8);
  sandbox.write("log", "longer than before\n");
  Lines lines = reader.end(9);
  for (std::string& line : lines) {
    line.erase(0, line.find(':') + 1);  // The path is where the file was at the time.
  }
  CHECK(lines == Lines{"1:wait", "2:a", "3:b", "4:c", "5:d", "1:e", "1:f", "6:late",
                       "1:longer than before"});
  CHECK(read_once(pattern).empty());
}

TEST_CASE("a followed file gives its last line once its writer has gone") {
  const Sandbox sandbox;
  std::ofstream writer{"log"};
  writer << "first\nlast" << std::flush;
  Reader reader{{.paths = {"log"}, .follow = true}};
  reader.lines.await(1);
  writer.close();
  CHECK(reader.end(2) == Lines{"log:1:first", "log:2:last"});
}

TEST_CASE("a followed file is read on after it is deleted or moved to another folder") {
  const Sandbox sandbox;
  std::ofstream writer{"log"};
  writer << "a\n" << std::flush;
  Reader reader{{.paths = {"log"}, .follow = true}};
  reader.lines.await(1);
  fs::create_directory("old");
  SUBCASE("deleted") { fs::remove("log"); }
  SUBCASE("moved") { fs::rename("log", "old/log"); }
  append("log", "b\n");
  reader.lines.await(2);
  writer << "c\n" << std::flush;
  CHECK(reader.end(3).back().ends_with("log:2:c"));
}

TEST_CASE("unread lines of a truncated file come from its copy, or their loss is an error") {
  const Sandbox sandbox;
  constexpr std::size_t count = 3000;  // More than a block of the reader.
  append("log", "wait\n");
  for (std::size_t line = 1; line < count; ++line) {
    append("log", std::format("{:99}\n", line));
  }
  Read::Options options{.paths = {"log"}};
  SUBCASE("when following") { options.follow = true; }
  SUBCASE("in a single run") {}
  for (const bool is_copied : {true, false}) {
    Reader reader{options};
    reader.gate.await_arrivals(1);
    if (is_copied) {
      fs::copy_file("log", "log.1");
    }
    fs::resize_file("log", 0);
    reader.gate.open();
    if (is_copied) {
      CHECK(reader.end(count).size() == count);
      fs::rename("log.1", "log");
    } else {
      wait_until([&] { return contains(reader.log.text(), "bytes of 'log' are lost"); });
      CHECK_FALSE(reader.pipeline->stop().ok());
    }
  }
}

TEST_CASE("more files are followed than can be open") {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"(stages:
    in: {type: read, path: "logs/*", follow: true}
    out: {type: write, inputs: [in], path: "-"})");
  constexpr int count = 300;
  for (int file = 0; file < count; ++file) {
    sandbox.write(std::format("logs/{}", file), "first\n");
  }
  const Script script{"ulimit -n 64; exec seda run -q p.yaml"};
  wait_until([] { return lines_in("stdout") == count; });
  for (int file = 0; file < count; ++file) {
    append(std::format("logs/{}", file), "second\n");
  }
  wait_until([] { return lines_in("stdout") == 2L * count; });
  script.signal(SIGTERM);
  CHECK(script.wait().status == 0);
}

TEST_CASE("a read that is stopped before its end says where") {
  const Sandbox sandbox;
  append("1", "a\nwait\nb\nc\nd\ne\nf\ng\n");
  append("2", "h\n");
  Reader reader{{.paths = {"1", "2"}}};
  reader.gate.await_arrivals(1);
  reader.pipeline->request_stop();
  wait_until([&] { return reader.pipeline->report().stopping; });
  reader.gate.open();
  const seda::Report report = reader.pipeline->wait();
  REQUIRE(report.unread.size() == 1);
  CHECK(report.unread.front() ==
        std::format("read: '1' from line {}, and 1 more file", reader.lines.values().size() + 1));
}

TEST_CASE("a read goes on from its checkpoint, even in a file that has been rotated meanwhile") {
  const Sandbox sandbox;
  sandbox.write("log", std::string{"\xff\xfe"
                                   "a\0\n\0\n\0",
                                   8});
  CHECK(read_once("log") == Lines{"log:1:a"});
  CHECK(read_once("log").empty());
  append("log", {"b\0\n\0", 4});
  fs::rename("log", "log.1");
  append("log", "c\n");
  CHECK(read_once("log") == Lines{"log.1:3:b", "log:1:c"});
  sandbox.write("log", "x\ny\n");
  CHECK(read_once("log") == Lines{"log:1:x", "log:2:y"});
}

TEST_CASE("a resumed read loses neither a file that was empty nor a line that was half there") {
  const Sandbox sandbox;
  append("log", "");
  CHECK(read_once("log").empty());
  append("log", "a\n");
  fs::rename("log", "log.1");
  append("log", "b\ntw");
  CHECK(read_once("log") == Lines{"log.1:1:a", "log:1:b", "log:2:tw"});
  CHECK(read_once("log").empty());
  append("log", "o\n");
  CHECK(read_once("log") == Lines{"log:2:two"});
}

TEST_CASE("a checkpoint keeps a line that failed or was abandoned for the next run") {
  const Sandbox sandbox;
  SUBCASE("failed") {
    append("log", "a\nbad\nc\n");
    CHECK(read_once("log") == Lines{"log:1:a", "log:3:c"});
    Reader again{{.paths = {"log"}, .checkpoint = "mark"}};
    CHECK(again.pipeline->wait().stage("sink").received == 1);
    CHECK_CONTAINS(again.log.text(), "the next run tries log:2 again");
  }
  SUBCASE("abandoned") {
    append("log", "wait\nb\nc\nd\n");
    {
      Reader reader{{.paths = {"log"}, .checkpoint = "mark"}};
      reader.gate.await_arrivals(1);
      reader.pipeline->stop(0s);
      reader.gate.open();
    }
    Reader again{{.paths = {"log"}, .checkpoint = "mark"}};
    again.gate.open();
    CHECK(again.pipeline->wait().ok());
    Lines lines = again.lines.values();
    std::erase(lines, "log:1:wait");  // It is left too, unless it was done before the last save.
    CHECK(lines == Lines{"log:2:b", "log:3:c", "log:4:d"});
  }
}

TEST_CASE("a checkpoint serves one run at a time") {
  const Sandbox sandbox;
  append("log", "a\n");
  sandbox.write("p.yaml", R"(stages:
    in: {type: read, path: log, checkpoint: mark}
    out: {type: write, inputs: [in], path: out})");
  const Read::Options options{.paths = {"log"}, .follow = true, .checkpoint = "mark"};
  seda::Graph checked_earlier;
  checked_earlier.sink("sink", checked_earlier.source<seda::Record>("read", Read{options}),
                       seda::serial, [](const seda::Record&) {});
  Reader first{options};
  first.lines.await(1);

  const Outcome second = shell("seda run p.yaml");
  CHECK(second.status == 1);
  CHECK_CONTAINS(second.err, "p.yaml:2:45: the checkpoint 'mark' is in use by another run");
  CHECK_FALSE(fs::exists("out"));
  const seda::Report third = run(std::move(checked_earlier), Log::discarded());
  REQUIRE(third.errors.size() == 1);
  CHECK_CONTAINS(third.errors.front(), "in use by another run");

  CHECK(first.end(1) == Lines{"log:1:a"});
  append("log", "b\n");
  CHECK(read_once("log") == Lines{"log:2:b"});
}

TEST_CASE("a checkpoint of version 1 is read, and a damaged one is refused") {
  const Sandbox sandbox;
  const std::string stored =
      R"({"format":"seda-checkpoint","version":1,"crc32":793686622})"
      "\n"
      R"({"path":"old/log","inode":7,"head_bytes":4,"head_crc32":1,"offset":2,"line":1})"
      "\n";
  sandbox.write("log", "");
  SUBCASE("as it was stored") { sandbox.write("mark", stored); }
  SUBCASE("with blank lines that an editor added") { sandbox.write("mark", stored + "\n \r\n"); }
  SUBCASE("with a byte-order mark") { sandbox.write("mark", "\xef\xbb\xbf" + stored); }
  Reader reader{{.paths = {"log", "*/log"}, .follow = true, .checkpoint = "mark"}};
  wait_until([&] { return contains(reader.log.text(), "what was 'old/log', read up to line 1"); });
  reader.end(0);

  const auto changed = [&](std::string_view from, std::string_view to) {
    return std::string{stored}.replace(stored.find(from), from.size(), to);
  };
  for (const std::string& damaged :
       {std::string{}, stored.substr(0, 70), stored.substr(0, stored.find('\n')),
        changed("\"offset\":2", "\"offset\":3"), std::string(200'000, '\0')}) {
    sandbox.write("mark", damaged);
    CHECK_THROWS_WITH(read_once("log"), doctest::Contains("the checkpoint 'mark' is damaged"));
    CHECK(read_file("mark") == damaged);
  }
  sandbox.write("mark", changed("\"version\":1", "\"version\":3"));
  CHECK_THROWS_WITH(read_once("log"), doctest::Contains("has version 3"));
}

}  // namespace test
