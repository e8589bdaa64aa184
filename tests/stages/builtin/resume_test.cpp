// What a `read` with a checkpoint makes of files that have changed between two runs.
#include <format>

#include "seda/builtin/inputs.hpp"
#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

// Runs a script in which `go PATH` reads from the checkpoint on, and prints the lines, a bar, and
// the exit status unless that is 0. Lines that say "bad" fail.
Outcome scenario(const std::string& script) {
  const Sandbox sandbox;
  sandbox.write("p.yaml", R"yaml(stages:
    in: {type: read, path: "${IN}", checkpoint: mark}
    good: {type: parse, inputs: [in], regex: "^(?<message>(?!bad).*)"}
    out: {type: write, inputs: [good], path: "-", format: text})yaml");
  return shell(R"sh(go() { IN=${1:-log} seda run -q p.yaml 7>&- | tr '\n' ' '; echo -n "|${?#0}"; }
                    add() { printf '%s\n' "$@" >>log; }; )sh" +
               script);
}

std::string lines_of(const std::string& script) { return scenario(script).out; }

}  // namespace

TEST_CASE("each way of rotating a log gives every line once") {
  for (const char* rotation :
       {"mv log log.1", "cp log log.1; : >log", "mv log log.1; gzip log.1",
        "mv log log-20270105; zstd -q --rm log-2*", "gzip <log >log.1.gz; : >log", "mv log log.old",
        "cp log log.old; rm log"}) {
    for (const char* path : {"log", "'log*'"}) {
      CAPTURE(std::string{rotation} + ", reading " + path);
      CHECK(lines_of(std::format("add a; go {0}; add b; {1}; add c; go {0}; go {0}", path,
                                 rotation)) == "a |b c ||");
    }
  }
}

TEST_CASE("a log that was begun and rotated between two runs is read, and an older one is not") {
  CHECK(lines_of("echo old >log.1; add a; go; gzip log.1; mv log.1.gz log.3.gz;"
                 "add b; gzip <log >log.2.gz; rm log; add c; mv log log.1; add d; go; go 'log*'") ==
        "a |b c d |old |");
  CHECK(lines_of(": >log; go; add a; cp log log.1; : >log; add b; go") == "|a b |");
}

TEST_CASE("a file whose name only looks like a rotation is not read") {
  CHECK(lines_of("echo a >w.log; go w.log; echo other >w-2.log; mv w.log w.log.1; echo b "
                 ">w.log; go w.log") == "a |b |");
  CHECK(lines_of("echo a >w.log; go w.log; mv w.log w-2027-01-04.log; echo b "
                 ">w-2027-01-05.log; echo c >w.log; go w.log") == "a |b c |");
}

TEST_CASE("a log is found in a folder of old ones, and after it has been unpacked") {
  CHECK(lines_of("add a; go; add b; mkdir old; mv log old/log.1; add c; go") == "a |b c |");
  CHECK(lines_of(
            "seq 99 >log; go >/dev/null; add b; mkdir old; gzip <log >old/log.1.gz; : >log; go") ==
        "b |");
  CHECK(lines_of("echo a | gzip >x.gz; go 'x*'; gunzip -k x.gz; go 'x*'; rm x.gz; go 'x*'") ==
        "a |||");
}

TEST_CASE("a log that is rotated into a folder of old ones twice between two runs gives all") {
  for (const char* rotation :
       {"mv log old/log.$1", "cp log old/log.$1; : >log", "mv log old/log.$1; gzip old/log.$1"}) {
    CAPTURE(std::string{rotation});
    CHECK(lines_of(std::format("rotate() {{ {}; }}; mkdir old other; echo older >old/log.9;"
                               "touch -d yesterday old/log.9; echo unrelated >other/log.1;"
                               "add a; go; add b; rotate 2; add c; rotate 1; add d; go; go",
                               rotation)) == "a |b c d ||");
  }
}

TEST_CASE("a rotation in a folder of old ones is read once a writer that has kept it writes") {
  CHECK(lines_of("mkdir old; add a; go; mv log old/log.2; touch -d yesterday old/log.1; : >log; go;"
                 "echo b >>old/log.1; go") == "a ||b |");
}

TEST_CASE("of rotations that share a long header, each is known by its own lines") {
  CHECK(lines_of("header() { printf '%2000s\\n' h >log; }; header; add a b c; go >/dev/null; add d;"
                 "cp log log.2; header; add e; cp log log.1; header; go 'log*' | tr -s ' '") ==
        "d h e h |");
}

TEST_CASE("a log that was seen but not read is not taken for a shorter one with the same start") {
  CHECK(lines_of("truncate -s 2000 away; echo a >>away; truncate -s 3000 log; exec 7>>log;"
                 "printf b >&7; go; echo >&7; cp log log.1; : >log; mv away log.2; go") ==
        "|b a |");
}

TEST_CASE("a log that has been copied is not read twice if the first run meets it and its copy") {
  CHECK(lines_of("add a; cp log log.1; go 'log*' & until [ -e mark.lock ]; do sleep .01; done;"
                 ": >log; wait; add b; go 'log*'") == "a |b |");
}

TEST_CASE("a rotation to a compression that is not read fails the run, once") {
  const Outcome outcome =
      scenario("add a; go; add b; mv log log.1; : >log.1.xz; rm log.1; add c; go; go");
  CHECK(outcome.out == "a |c |1|");
  CHECK_CONTAINS(outcome.err, "'log' had after line 1 are unread");
}

TEST_CASE("a rotation that is under way repeats nothing") {
  CHECK(lines_of("add a b; go 'log*'; cp log log.1; add c; go 'log*'; : >log; add d; go 'log*'") ==
        "a b |c |d |");
  CHECK(lines_of("add a; go; mv log log.1; add b; go; gzip <log.1 | head -c 12 >log.1.gz; go;"
                 "gzip -f log.1; go") == "a |b |||");
  // The line after the copy is read before the truncation, and no run sees the copy until then.
  CHECK(lines_of("seq 1000 >log; cp log away; add late; go >/dev/null; mv away log.1; : >log; "
                 "add new; go") == "new |");
}

TEST_CASE("a file is known by its content, not by its inode or its header") {
  CHECK(lines_of("add a; go; cp log new; echo b >>new; mv new log; go") == "a |b |");
  CHECK(lines_of("printf '%2000s\\n' h >head; { cat head; echo a; } >log; go >/dev/null;"
                 "{ cat head; echo b; echo c; } >log; go | tr -s ' '") == " h b c |");
  CHECK(lines_of(
            "echo ok >1.job; echo ok >2.job; go '*.job'; rm 1.job; echo ok >3.job; go '*.job'") ==
        "ok ok |ok |");
  CHECK(lines_of("add ok; go; mv log log.1; gzip log.1; add ok; go") == "ok |ok |");
}

TEST_CASE("a link to a log is followed through the rotations of its target") {
  CHECK(
      lines_of("mkdir pod; ln -s pod/0.log log; add a; go; add b; mv pod/0.log pod/0.log.20270105;"
               "gzip pod/0.log.2*; add c; go") == "a |b c |");
  CHECK(lines_of("ln -s mon log; add a; go; add b; ln -sf tue log; add c; go") == "a |b c |");
}

TEST_CASE(
    "a folder that is away for a run is not read again, nor is one that is no longer asked "
    "for") {
  CHECK(lines_of("mkdir x y; echo a >x/f; echo b >y/f; go '*/f'; mv x .x; go '*/f'; mv .x x; "
                 "go '*/f'") == "a b |||");
  CHECK(lines_of("add a; go; add b; echo c >other; go other; go ./log") == "a |c |b |");
}

TEST_CASE("a failed line is tried again alone, and its loss is an error, once") {
  CHECK(lines_of("add a bad b '' bad bad c; go; go; add d; gzip log; : >log; go") ==
        "a b c |1|1d |1");
  const Outcome outcome = scenario("add bad a; go; echo new >log; go; go");
  CHECK(outcome.out == "a |1new |1|");
  CHECK_CONTAINS(outcome.err, "at least 4 bytes of 'log' are lost");
}

TEST_CASE("half a line waits for a live writer, and a finished file gives its last line once") {
  CHECK(lines_of(
            R"(exec 7>log; printf '100\n2' >&7; go; printf '50\n3' >&7; go; exec 7>&-; go; go)") ==
        "100 |250 |3 ||");
  CHECK(lines_of(R"(printf a >log; go; printf '\r\nb' >>log; go; printf 'c\n' >>log; go)") ==
        "a |b |bc |");
}

TEST_CASE("compressed input is read whole, or fails with its name") {
  CHECK(lines_of("{ echo a | gzip; echo b | gzip; head -c 9 /dev/zero; } >1.x; { echo c | "
                 "zstd; printf d | zstd; } >2.x;"
                 "gzip </dev/null >3.x; go '*.x'; go '*.x'") == "a b c d ||");
  for (const char* damage : {"seq 9 | gzip | head -c -4", "seq 9 | zstd | head -c -2",
                             "seq 9 | gzip; echo junk", R"(printf '\xfd7zXZ\0\n')"}) {
    const Outcome outcome =
        scenario(std::format("{{ {}; }} >1.x; echo a >2.x; go '*.x'; go '*.x'", damage));
    CHECK_MESSAGE(outcome.out.ends_with("a |1|1"), outcome.out);
    CHECK_CONTAINS(outcome.err, "cannot read '1.x': it");
  }
  CHECK(lines_of("echo 'stages: {in: {type: read, path: \"-\"}, out: {type: write, inputs: "
                 "[in], path: \"-\"}}' >q;"
                 "seq 100000 | gzip | seda run -q q | wc -l") == "100000\n");
}

TEST_CASE("what cannot be read is named, the rest is read, and the run fails") {
  const Outcome outcome =
      scenario("ln -s gone 1.x; echo a >2.x; ln -s loop loop; mkfifo 3.x; go '{*.x,loop/*}'");
  CHECK(outcome.out == "a |1");
  for (const char* name :
       {"'1.x': No such file", "'3.x' is not a regular file", "'loop/': Too many"}) {
    CHECK_CONTAINS(outcome.err, name);
  }
}

TEST_CASE("what the first release stored opens whole") {
  const std::string copy = "cp $SOURCE/tests/stages/builtin/released/* .; mv checkpoint mark;";
  // It had read "thr" with no line feed, and had stopped before "bad".
  CHECK(lines_of(copy + "printf 'ee\\nfour\\n' >>app.log; go '*.log'; go '*.log'; grep -o "
                        "'\"version\":.' mark") == "three four c |1|1\"version\":2\n");
  CHECK(
      lines_of(
          copy +
          R"(echo 'stages: {in: {type: read, path: failed.ndjson}, p: {type: parse, inputs: [in], format: json},
        out: {type: write, inputs: [p], path: "-"}}' >q; seda run -q q | cmp - failed.ndjson && wc -l <failed.ndjson)") ==
      "2\n");
}

TEST_CASE("globs have what shells have") {
  const Sandbox sandbox;
  for (const char* path : {"x.log", "a/x.log", "a/b/x.log", "a/b/y.txt", ".hidden/x.log",
                           "a/.x.log", "09", "10", "{a}"}) {
    sandbox.write(path, "");
  }
  std::filesystem::create_directory_symlink("..", "a/up");
  using Paths = std::vector<std::string>;
  const auto matches = [](const std::string& pattern) {
    Paths files = seda::builtin::find_inputs({pattern}).files;
    for (const std::string& file : files) {
      CHECK(seda::builtin::pattern_matches(pattern, file));
    }
    return files;
  };
  CHECK(matches("**/*.log") == Paths{"a/b/x.log", "a/x.log", "x.log"});
  CHECK(matches("a/**") == Paths{"a/b/x.log", "a/b/y.txt", "a/x.log"});
  CHECK(matches("a/{x.log,b/*.{txt,csv}}") == Paths{"a/x.log", "a/b/y.txt"});
  CHECK(matches("{08..10}") == Paths{"09", "10"});
  CHECK(matches("{a}*") == Paths{"{a}"});
  CHECK_FALSE(seda::builtin::pattern_matches("a/*.log", "a/b/x.log"));
  CHECK_THROWS_WITH(matches("{1..999}{1..999}"), doctest::Contains("at most 100000"));
}

}  // namespace test
