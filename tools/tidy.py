"""Runs clang-tidy on each file of a build, but not again on one that has passed as it is.

Usage: tidy.py BUILD_FOLDER, from the root of the source tree.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
BUILD = Path(sys.argv[1])
ROOT = str(Path.cwd())
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "seda" / "tidy"
VERSION = subprocess.check_output([TIDY, "--version"], text=True)

# Parsing these once, and not for each file, saves a third of the time.
STANDARD_HEADERS = """algorithm array atomic chrono condition_variable deque filesystem format
    functional future list map memory mutex optional print ranges set span stop_token string thread
    unordered_map variant vector""".split()
PRECOMPILED = BUILD.resolve() / "standard.pch"
FLAGS = ["-std=c++23", "-O0", "-fPIC", "-pthread"]


def precompile() -> None:
    header = PRECOMPILED.with_suffix(".hpp")
    header.write_text("".join(f"#include <{name}>\n" for name in STANDARD_HEADERS))
    subprocess.check_call(
        ["clang++-22", *FLAGS, "-fpch-instantiate-templates", header, "-o", PRECOMPILED]
    )


def digest(data: bytes) -> str:
    """It is the same for a checkout in any folder."""
    return hashlib.sha256(data.replace(ROOT.encode(), b".")).hexdigest()


@functools.cache
def file_digest(path: Path) -> str:
    return digest(path.read_bytes())


def key_of(entry: dict[str, str]) -> str:
    """Stands for everything that the findings depend on."""
    words = shlex.split(entry["command"])
    output = words.index("-o")
    rule = subprocess.check_output(
        [*words[:output], "-M", *words[output + 2:]], cwd=entry["directory"], text=True
    )
    included = shlex.split(rule.replace("\\\n", " "))[1:]
    files = [Path(".clang-tidy"), *(Path(entry["directory"], name) for name in included)]
    return digest(" ".join([VERSION, entry["command"], *map(file_digest, files)]).encode())


def passes(entry: dict[str, str]) -> bool:
    stamp = PASSED / key_of(entry)
    if stamp.exists():
        return True
    extra = [f"--extra-arg={word}" for word in [*FLAGS, "-include-pch", str(PRECOMPILED)]]
    run = subprocess.run(
        [TIDY, "--quiet", "-p", BUILD, *extra, entry["file"]], capture_output=True, text=True
    )
    if run.returncode == 0:
        stamp.touch()
    else:
        print(run.stdout, run.stderr, flush=True)
    return run.returncode == 0


precompile()
PASSED.mkdir(parents=True, exist_ok=True)
entries: list[dict[str, str]] = json.loads((BUILD / "compile_commands.json").read_text())
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    results = list(pool.map(passes, entries))
print(f"clang-tidy: {sum(results)} of {len(results)} files pass")
sys.exit(0 if results and all(results) else 1)
