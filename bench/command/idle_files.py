"""Follows many files that are seldom written to."""

import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

IDLE_SECONDS = 30


@dataclass
class Cost:
    start_seconds: float
    idle_core_share: float
    peak_mb: float
    delay_ms: float


def cpu_seconds(process: int) -> float:
    user, system = Path(f"/proc/{process}/stat").read_text().rsplit(")")[-1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_mb(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def run(command: list[str], folder: Path, count: int) -> Cost:
    """The command follows `logs/*.log`, and prints each line."""
    (folder / "logs").mkdir()
    logs = [folder / "logs" / f"{number}.log" for number in range(count)]
    for log in logs:
        log.write_text(f"{log.name}\n")
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as follower:
        try:
            assert follower.stdout
            printed = {follower.stdout.readline().strip() for _ in logs}
            start_seconds = time.perf_counter() - start
            assert printed == {log.name for log in logs}, "not every file was read"

            time.sleep(2)
            before = cpu_seconds(follower.pid)
            time.sleep(IDLE_SECONDS)
            share = (cpu_seconds(follower.pid) - before) / IDLE_SECONDS

            delays = []
            for log in logs[::count // 20]:
                time.sleep(0.1)
                start = time.perf_counter()
                with log.open("a") as writer:
                    writer.write("new\n")
                assert follower.stdout.readline() == "new\n"
                delays.append(1e3 * (time.perf_counter() - start))
            return Cost(start_seconds, share, peak_mb(follower.pid), statistics.median(delays))
        finally:
            follower.terminate()
