"""Copies a log while it is written, both ends are rotated, and runs are stopped and killed.

No line may be lost or torn, and none may repeat unless a run was killed before it had finished with
the line. A seed fixes the steps, though not how far a run has come at each.

Usage: rotation_test.py SEDA FIRST_SEED SEEDS ROUNDS
"""

import contextlib
import json
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time
import traceback
from collections import Counter

import logrotate
import running

PATIENCE_S = 30


class Application:
    """Writes numbered lines to the input, and keeps its file open until it is told to reopen."""

    def __init__(self, path, rng):
        self.path = path
        self.style = rng.choice(["O_APPEND", "no O_APPEND", "opens for each write"])
        self.longest = rng.choice([1, 60, 300])
        self.file = None
        self.lines = []  # Those that are whole.
        self.half_written = b""

    def next_line(self):
        number = len(self.lines)
        return b"%d %s." % (number, b"x" * (number * 7919 % self.longest))

    def put(self, data):
        if self.file is None:
            append = 0 if self.style == "no O_APPEND" else os.O_APPEND
            self.file = os.open(self.path, os.O_WRONLY | os.O_CREAT | append, 0o644)
            os.lseek(self.file, 0, os.SEEK_END)
        assert os.write(self.file, data) == len(data)
        if self.style == "opens for each write":
            self.close()

    def write(self, count):
        first = len(self.lines)
        for _ in range(count):
            self.lines.append(self.next_line())
        self.put(b"".join(line + b"\n" for line in self.lines[first:])[len(self.half_written):])
        self.half_written = b""

    def write_half(self):
        """A half line that nobody holds open would be the last line of a finished file."""
        if not self.half_written and self.style != "opens for each write":
            line = self.next_line()
            self.half_written = line[:len(line) // 2]
            self.put(self.half_written)

    def end_line(self):
        if self.half_written:
            self.write(1)

    def reopen(self):
        self.end_line()
        self.close()
        self.put(b"")

    def close(self):
        if self.file is not None:
            os.close(self.file)
            self.file = None


class Trial:
    def __init__(self, place, seed):
        rng = self.rng = random.Random(seed)
        self.place = place
        self.input = logrotate.Log(place / "app.log", logrotate.Scheme.draw(rng))
        self.output = logrotate.Log(place / "out.txt", logrotate.Scheme.draw(rng))
        self.application = Application(self.input.path, rng)
        self.pattern = rng.choice(["app.log", "app.log*"])
        self.format = rng.choice(["text", "json"])
        work = rng.choice(["", ", ordered: false, workers: 3, rate: 20000/s"])
        (place / "p.yaml").write_text(f"""stages:
          in: {{type: read, path: "{self.pattern}", follow: "${{FOLLOW}}", checkpoint: mark}}
          work: {{type: simulate, inputs: [in]{work}}}
          out: {{type: write, inputs: [work], path: out.txt, format: {self.format}}}
        """)
        self.history = [f"{self.pattern}: {self.input.scheme}, {self.application.style}",
                        f"{self.format}: {self.output.scheme}{work}"]
        self.run = None
        self.follows = False
        self.input_moved = False  # During this run.
        self.settled = set()  # The lines that a run has finished with.
        self.repeats_allowed = Counter()
        self.kills = 0

    # What the application and the administrator do.

    def write(self, count):
        self.application.write(count)

    def write_half(self):
        self.application.write_half()

    def reopen(self):
        self.application.reopen()

    def rotate_input(self, late_lines):
        def release():
            if late_lines:
                self.application.write(late_lines)
            self.application.reopen()

        self.input_moved = True
        if self.input.scheme.method == "copytruncate":
            self.application.end_line()  # Or its halves would be in two files.
            self.input.rotate()
        else:
            self.input.rotate(before_compressing=release)

    def rotate_output(self, hang_up):
        self.output.rotate(while_copying=self.run_paused)
        if hang_up and self.run and self.handles_signals():
            self.run.send_signal(signal.SIGHUP)

    def expire(self, keep):
        """Deletes old input, once it has been read."""
        self.application.reopen()
        self.run_to_end()
        self.input.remove_rotated(keep)

    def pause(self, milliseconds):
        time.sleep(milliseconds / 1000)

    @contextlib.contextmanager
    def run_paused(self):
        """Nothing can save what is written between a copy and the truncation."""
        alive = self.run and self.run.poll() is None
        if alive:
            os.kill(self.run.pid, signal.SIGSTOP)
            os.waitid(os.P_PID, self.run.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        yield
        if alive:
            os.kill(self.run.pid, signal.SIGCONT)

    def handles_signals(self):
        """A run starts the threads of its stages only once it does."""
        return self.run.poll() is None and len(os.listdir(f"/proc/{self.run.pid}/task")) > 2

    # The runs.

    def start(self, follow):
        if not follow and not self.input.path.exists():
            self.application.reopen()
        self.follows = follow
        self.input_moved = False
        with (self.place / "errors").open("a") as errors:
            print(f"-- the run of step {len(self.history) - 2}", file=errors, flush=True)
            self.run = subprocess.Popen(
                [running.SEDA, "run", "--quiet", "p.yaml"], cwd=self.place, stderr=errors,
                env=os.environ | {"FOLLOW": json.dumps(follow)})

    def await_end(self, *statuses):
        status = self.run.wait(PATIENCE_S)
        if not self.follows and self.input_moved:
            statuses += (1,)  # It may have missed a file, and said so.
        assert status in (0, *statuses), f"the run ended with {status}"
        self.run = None

    def stop(self):
        self.run.terminate()
        self.await_end(-signal.SIGTERM, 0 if self.follows else 4)
        self.settled |= self.check().keys() - self.repeats_allowed.keys()

    def kill(self):
        self.run.kill()
        self.await_end(-signal.SIGKILL)
        self.kills += 1
        self.repeats_allowed.update(set(self.application.lines) - self.settled)

    def catch_up(self):
        if not self.follows:
            self.await_end()
            return
        deadline = time.monotonic() + PATIENCE_S
        while self.missing() and self.run.poll() is None and time.monotonic() < deadline:
            time.sleep(0.02)
        self.check_complete()

    def run_to_end(self):
        self.start(follow=False)
        self.await_end()
        self.check_complete()
        self.settled = set(self.application.lines)
        assert not self.output.path.exists() or self.output.path.read_bytes()[-1:] in b"\n", \
            "the output ends in a torn line"

    # The oracle.

    def copied(self):
        """Counts the lines of the output."""
        counts = Counter()
        for text in self.output.contents():
            *lines, rest = text.split(b"\n")
            # A rotation after a kill takes a torn line out of the reach of the next run.
            assert not rest or self.run or self.kills, f"a file ends in {rest}"
            if self.format == "json":
                lines = [line.removeprefix(b'{"message":"').removesuffix(b'"}') for line in lines]
            counts.update(lines)
        return counts

    def missing(self):
        return set(self.application.lines) - self.copied().keys()

    def check(self):
        counts = self.copied()
        torn = counts.keys() - set(self.application.lines)
        assert not torn, f"never written: {[line[-80:] for line in list(torn)[:5]]}"
        repeated = [line for line in counts if counts[line] > 1 + self.repeats_allowed[line]]
        assert not repeated, f"repeated: {summary(repeated)}"
        return counts

    def check_complete(self):
        missing = set(self.application.lines) - self.check().keys()
        assert not missing, f"lost: {summary(missing)}"

    # The steps.

    def draw_step(self):
        rng = self.rng
        steps = [(5, self.write, rng.choice([1, 1, 3, 20, 200, 1500])), (2, self.write_half),
                 (1, self.reopen), (3, self.rotate_input, rng.choice([0, 0, 2])),
                 (2, self.rotate_output, rng.random() < 0.5)]
        if self.run:
            steps += [(4, self.pause, rng.choice([2, 10, 40, 120])), (2, self.catch_up),
                      (1.5, self.stop), (1.5, self.kill)]
        else:
            steps += [(4, self.start, True), (1, self.start, False), (1, self.run_to_end),
                      (0.5, self.expire, rng.choice([0, 1]))]
        return rng.choices(steps, [step[0] for step in steps])[0][1:]

    def take(self, step, *arguments):
        self.history.append(f"{len(self.history) - 1:3} {step.__name__}"
                            f"({', '.join(map(str, arguments))})")
        count = len(self.application.lines)
        step(*arguments)
        if len(self.application.lines) > count:
            self.history[-1] += f": lines {count} to {len(self.application.lines) - 1}"

    def play(self, rounds):
        self.take(self.write, self.rng.choice([1, 50]))
        if self.pattern == "app.log" or self.input.scheme.olddir:
            self.take(self.run_to_end)  # What is rotated before the first run is not its input.
        for _ in range(rounds):
            self.take(*self.draw_step())
        if self.run:
            self.take(self.stop)
        self.take(self.reopen)
        self.take(self.run_to_end)


def summary(lines):
    numbers = sorted(int(line.split()[0]) for line in lines)
    return f"{len(numbers)} lines, from {numbers[0]} to {numbers[-1]}"


def try_seed(seed, rounds):
    """Returns the story of a failure, or nothing."""
    with running.folder() as place:
        trial = Trial(place, seed)
        try:
            trial.play(rounds)
        except (AssertionError, subprocess.TimeoutExpired):
            files = [f"{path.name} ({path.stat().st_size})" for path in sorted(place.rglob("*"))]
            return "\n".join([f"Seed {seed} with {rounds} rounds:", *trial.history, " ".join(files),
                              (place / "errors").read_text(), traceback.format_exc(limit=-1)])
        finally:
            trial.application.close()
            if trial.run:
                trial.run.kill()
                trial.run.wait()
    return None


def main(first_seed, seeds, rounds):
    with multiprocessing.Pool(3) as pool:  # A trial mostly waits.
        trials = [(seed, rounds) for seed in range(first_seed, first_seed + seeds)]
        failures = list(filter(None, pool.starmap(try_seed, trials, chunksize=1)))
    print(*failures, f"{len(failures)} of {seeds} seeds failed", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[2:])))
