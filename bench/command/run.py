"""The workloads that go through the command.

Usage: run.py SEDA WORKLOAD... With no workload, it lists them.
"""

import hashlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import http_load
import idle_files
import samples

HERE = Path(__file__).resolve().parent
ROUNDS = 5


@dataclass
class Result:
    seconds: float
    peak_mb: float
    digest: str


def measure(command: list[str], folder: Path) -> Result:
    """Runs a command that reads `input` and writes to standard output or to `*.out`."""
    for stale in folder.glob("*.out"):
        stale.unlink()
    with (folder / "stdout.out").open("wb") as out:
        start = time.perf_counter()
        subprocess.run(["time", "-f%M", "-omemory", *command], cwd=folder, stdout=out, check=True)
        seconds = time.perf_counter() - start
    digest = hashlib.sha256()
    for output in sorted(folder.glob("*.out")):
        digest.update(output.name.encode() + output.read_bytes())
    return Result(seconds, int((folder / "memory").read_text()) * 1024 / 1e6, digest.hexdigest())


def race(contenders: dict[str, list[str]], folder: Path) -> list[Result]:
    """Lets the contenders take turns. Returns the median time and the highest peak of each."""
    rounds = [[measure(command, folder) for command in contenders.values()] for _ in range(ROUNDS)]
    digests = {result.digest for results in rounds for result in results}
    if len(digests) != 1:
        raise SystemExit(f"the outputs differ between runs of {', '.join(contenders)}")
    summary = []
    for name, runs in zip(contenders, zip(*rounds)):
        seconds = statistics.median(run.seconds for run in runs)
        summary.append(Result(seconds, max(run.peak_mb for run in runs), runs[0].digest))
        show(name, seconds, "s")
    return summary


def show(name: str, value: float, unit: str, target: str = "", met: bool = True) -> None:
    verdict = f"target {target:<9} {'met' if met else 'MISSED'}" if target else ""
    print(f"  {name:<52} {value:>12.3f} {unit:<8} {verdict}".rstrip(), flush=True)


def logs(seda: str, folder: Path) -> None:
    ours = [seda, "run", "--quiet", str(HERE / "logs.yaml")]
    peer = [sys.executable, str(HERE / "logs_peer.py"), "input", "errors.out", "rest.out"]
    samples.write_access_log(folder / "input", 200_000)
    show("200,000 lines", (folder / "input").stat().st_size / 1e6, "MB")
    python, small = race({"Python": peer, "seda": ours}, folder)
    ratio = python.seconds / small.seconds
    show("seda / Python", ratio, "x", ">= 6", ratio >= 6)
    samples.write_access_log(folder / "input", 2_000_000)
    (large,) = race({"seda, ten times the lines": ours}, folder)
    show("time for ten times the lines", large.seconds / small.seconds, "x")
    show("peak memory for them", large.peak_mb, "MB", "< 100", large.peak_mb < 100)


def json_contenders(seda: str) -> dict[str, list[str]]:
    return {
        "jq": ["jq", "-c", "select(.status < 400)", "input"],
        "seda": [seda, "run", "--quiet", str(HERE / "json.yaml")],
    }


def json(seda: str, folder: Path) -> None:
    for records, items in [(10_000, 50), (1_000_000, 0)]:
        samples.write_json_lines(folder / "input", records, items)
        show(f"{records:,} records, each", (folder / "input").stat().st_size / records, "bytes")
        jq, ours = race(json_contenders(seda), folder)
        ratio = jq.seconds / ours.seconds
        show("seda / jq", ratio, "x", ">= 8", ratio >= 8)


def gzip(seda: str, folder: Path) -> None:
    samples.write_access_log(folder / "input", 1_000_000)
    show("1,000,000 lines", (folder / "input").stat().st_size / 1e6, "MB")
    subprocess.run(["gzip", "input"], cwd=folder, check=True)
    show("compressed", (folder / "input.gz").stat().st_size / 1e6, "MB")
    for job in ["logs", "copy"]:
        run = [seda, "run", "--quiet", str(HERE / f"{job}.yaml")]
        piped, ours = race({
            "zcat piped into seda": ["sh", "-c", 'zcat input.gz | INPUT=- "$@"', "sh", *run],
            "seda": ["env", "INPUT=input.gz", *run]}, folder)
        ratio = piped.seconds / ours.seconds
        show(f"{job}: seda / zcat piped into seda", ratio, "x", ">= 1.2", ratio >= 1.2)


def follow(seda: str, folder: Path) -> None:
    cost = idle_files.run([seda, "run", "--quiet", str(HERE / "follow.yaml")], folder, 10_000)
    percent = 100 * cost.idle_core_share
    show("10,000 files: until each has been read", cost.start_seconds, "s")
    show("CPU while they are idle", percent, "%", "< 2", percent < 2)
    show("peak memory", cost.peak_mb, "MB", "< 100", cost.peak_mb < 100)
    show("median delay of a new line", cost.delay_ms, "ms")


def against_xargs(seda: str, folder: Path, program: str, sizes: list[int],
                  others: dict[str, list[str]]) -> tuple[float, list[float]]:
    """Runs a program for each line of the input. Returns seda's speed over that of xargs at its
    best size, and over that of each of the others."""
    contenders = {f"xargs -P{size}": ["xargs", "-a", "input", "-n1", f"-P{size}", program]
                  for size in sizes}
    ours = ["env", f"PROGRAM={program}", seda, "run", "--quiet", str(HERE / "exec.yaml")]
    *peers, seconds = (run.seconds for run in race(contenders | others | {"seda": ours}, folder))
    return min(peers[:len(sizes)]) / seconds, [peer / seconds for peer in peers[len(sizes):]]


def spawn(seda: str, folder: Path) -> None:
    (folder / "input").write_text("x\n" * 3000)
    parallel = {"GNU parallel": ["parallel", "-a", "input", "/bin/true"]}
    xargs, (gnu,) = against_xargs(seda, folder, "/bin/true", [2, 4, 8, 64], parallel)
    show("seda / xargs", xargs, "x", ">= 1", xargs >= 1)
    show("seda / GNU parallel", gnu, "x")


def commands(seda: str, folder: Path) -> None:
    (folder / "data").write_bytes(bytes(range(256)) * 30_000)
    jobs = [("sleep", "0.05", 4000, [32, 64]), ("sha256sum", "data", 150, [2, 4, 64])]
    for program, argument, count, sizes in jobs:
        (folder / "input").write_text(f"{argument}\n" * count)
        ratio, _ = against_xargs(seda, folder, program, sizes, {})
        show(f"{program}: seda / xargs", ratio, "x", ">= 0.9", ratio >= 0.9)


def startup(seda: str, folder: Path) -> None:
    samples.write_json_lines(folder / "input", 10, 0)
    _, ours = race(json_contenders(seda), folder)
    show("a job of ten lines", 1e3 * ours.seconds, "ms", "< 20", ours.seconds < 0.02)


def http(seda: str, folder: Path) -> None:
    server = str(Path(seda).with_name("example_http_server"))
    cases = {"alone": ([server], False), "beside the overload": ([server], True),
             "the same, on one shared pool": ([server, "--shared"], True)}
    rounds = [[http_load.run(*case, folder) for case in cases.values()] for _ in range(ROUNDS)]
    p99s = []
    for name, runs in zip(cases, zip(*rounds)):
        p99s.append(statistics.median(run.fast.p99_ms for run in runs))
        show(f"fast route {name}: p99", p99s[-1], "ms")
        show("  refused", statistics.median(100 * run.fast.refused_share for run in runs), "%")
        if slow := [run.slow for run in runs if run.slow]:
            show("  slow route: offered", statistics.median(run.rate for run in slow), "/s")
            show("  slow route: served", statistics.median(run.served for run in slow), "/s")
    show("p99 beside the overload / alone", p99s[1] / p99s[0], "x", "<= 2", p99s[1] <= 2 * p99s[0])


WORKLOADS: dict[str, Callable[[str, Path], None]] = {
    "logs": logs, "json": json, "gzip": gzip, "follow": follow, "spawn": spawn,
    "commands": commands, "startup": startup, "http": http}


def main(arguments: list[str]) -> None:
    if len(arguments) < 2:
        print("\n".join(WORKLOADS))
    for name in arguments[1:]:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            WORKLOADS[name](str(Path(arguments[0]).resolve()), Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
