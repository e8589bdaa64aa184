"""Checks that common mistakes do not compile, and that the compiler says why in seda's words.

Usage: check.py COMPILER INCLUDE_FOLDERS
"""

import subprocess
import sys

COMPILER, FOLDERS = sys.argv[1], sys.argv[2].split(";")

MISTAKES = {
    'g.stage("s", in, parallel, [](std::string s) { return s; })': "cannot be called with",
    'g.stage("s", in, parallel, [](int) {})': "is declared with graph.sink",
    'g.sink("s", in, parallel, [](int n) { return n; })': "a sink's handler returns nothing",
    'g.source<int>("s", [] {})': "a source takes (auto& emit)",
    'g.loop("s", [] {})': "a loop takes (std::stop_token)",
    'g.sink("s", in, keyed([](int) { return Opaque{}; }), [](int) {})': "a key is what",
    'g.sink("s", in, parallel, idle)': "needs seda::async",
    'Executor{"e"}.post([] { return idle(1); })': "a coroutine is not a task",
    'g.sink("s", in, priority([](int) { return Opaque{}; }), [](int) {})': "returns a number",
    'g.sink("s", in, serial, per_worker([](int) {}))': "a function with no parameters",
    'g.sink("s", in, serial, batched(per_worker([] { return 1; })))': "put batched inside",
    'g.timers<std::unique_ptr<int>>("t").every({}, nullptr)': "an event it can copy",
    'Executor{"e"}.submit([](int) {})': "a task takes nothing",
    'g.sink("s", in, parallel, async([](int) {}))': "returns a boost::asio::awaitable",
    'g.sink("s", in, parallel, async(batched([](Batch<int>&) {})))': "takes one event",
    'g.sink("s", in, parallel, per_worker([] { return async(idle); }))': "a plain or a batched",
}


def complaints(statements: list[str]) -> str:
    functions = [f"void f{i}(Graph& g, Stream<int> in) {{ {text}; }}"
                 for i, text in enumerate(statements)]
    program = "\n".join(["#include <seda/asio.hpp>", "using namespace seda;", "struct Opaque {};",
                         "boost::asio::awaitable<void> idle(int);", *functions])
    command = [COMPILER, "-std=c++23", "-fsyntax-only", "-xc++", "-",
               *(f"-I{folder}" for folder in FOLDERS if folder != "/usr/include")]
    return subprocess.run(command, input=program, text=True, capture_output=True).stderr


assert complaints(['g.sink("s", in, parallel, async(idle))']) == ""

errors = [line for line in complaints(list(MISTAKES)).splitlines() if "error: static" in line]
for mistake, message in MISTAKES.items():
    assert any("seda: " in line and message in line for line in errors), mistake
