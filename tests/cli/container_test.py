"""Runs the command in a bare container: no shell at /bin/sh, no /dev, and as PID 1.

Its argument is the command with the test types. It exits 77, which CTest shows as a skip, for a
user who may not make namespaces.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from running import SEDA, folder, wait_for

NAMESPACES = ["unshare", "--user", "--map-root-user", "--mount"]
AS_PID_1 = ["--pid", "--kill-child", "--mount-proc"]


def furnish(root):
    """Copies in three programs and their libraries. Returns the environment to run them in."""
    libraries = set()
    for name, program in {"seda": SEDA, "bash": "bash", "sleep": "sleep"}.items():
        original = shutil.which(program)
        shutil.copy(original, root / name)
        libraries |= set(re.findall(r"(/\S+) \(", subprocess.check_output(["ldd", original],
                                                                          text=True)))
    for library in libraries:
        copy = root / os.path.normpath(library).lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, copy)
    (root / "proc").mkdir()
    folders = {os.path.dirname(os.path.normpath(library)) for library in libraries}
    return {"PATH": "/:" + os.environ["PATH"], "LD_LIBRARY_PATH": ":".join(folders)}


@contextmanager
def running(root, environment, stage, flags):
    """Lines go from standard input through the stage to standard output."""
    (root / "p.yaml").write_text(f"""
stages:
  in: {{type: read, path: "-"}}
  stage: {{inputs: [in], {stage}}}
  out: {{type: write, inputs: [stage], path: "-", format: text}}
""")
    command = [*NAMESPACES, *flags, f"--root={root}", "/seda", "run", "--quiet", "/p.yaml"]
    with subprocess.Popen(command, env=environment, text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as run:
        try:
            yield run
        finally:
            run.kill()


def ask(run, line):
    print(line, file=run.stdin, flush=True)
    return run.stdout.readline().strip()


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in text_of(listing).split():
            found += [int(child), *descendants(child)]
    return found


def text_of(path):
    try:
        return Path(path).read_text()
    except OSError:
        return ""  # The process has gone.


def sleepers(run):
    """Zombies are among them."""
    return [pid for pid in descendants(run.pid) if text_of(f"/proc/{pid}/comm") == "sleep\n"]


def helper_of(mode):
    """A stage whose child leaves a `sleep` behind, which is killed with the child's group."""
    script = ("read x; sleep 1000 <&0 >&2 & "
              "until [[ $(</proc/$!/comm) = sleep ]]; do :; done; echo $x")
    return f"type: exec, mode: {mode}, command: [bash, -c, '{script}']"


def orphans_are_reaped_and_a_stop_is_passed_on(root, environment):
    for mode in ("per_event", "persistent"):
        with running(root, environment, helper_of(mode), AS_PID_1) as run:
            assert [ask(run, word) for word in "abc"] == list("abc")
            wait_for(lambda: not sleepers(run))
            run.stdin.close()
            assert run.wait() == 0
    with running(root, environment, "type: exec, command: [bash, -c, 'echo up']", AS_PID_1) as run:
        assert ask(run, "a") == "up"
        os.kill(descendants(run.pid)[0], signal.SIGTERM)
        assert run.wait() in (0, 4)


def a_crash_costs_one_event_and_shows_in_the_status(root, environment):
    with running(root, environment, "type: hazard, isolate: process", AS_PID_1) as run:
        assert run.communicate("a\nsegfault\nb\n")[0] == "a\nb\n"
        assert run.returncode == 1
    with running(root, environment, "type: hazard", AS_PID_1) as run:
        run.communicate("segfault\n")
        assert run.returncode == 128 + signal.SIGSEGV


def no_child_outlives_a_killed_command_even_without_proc(root, environment):
    script = "sleep 1000 <&0 & while read x; do echo $x; done; wait"
    stage = f"type: exec, mode: persistent, command: [bash, -c, '{script}']"
    with running(root, environment, stage, []) as run:
        assert ask(run, "a") == "a"
        wait_for(lambda: sleepers(run))
        left = descendants(run.pid)
        run.kill()
        wait_for(lambda: not any(re.search(r"State:\s[^ZX]", text_of(f"/proc/{pid}/status"))
                                 for pid in left))


def a_banner_is_no_answer_even_without_proc(root, environment):
    script = "echo hello; while read x; do sleep 0.2; echo $x; done"
    stage = f"type: exec, mode: persistent, workers: 1, command: [bash, -c, '{script}']"
    with running(root, environment, stage, []) as run:
        assert run.communicate("a\nb\n")[0] == "a\nb\n"
        assert run.returncode == 0


def main():
    if not shutil.which("unshare") or subprocess.call([*NAMESPACES, *AS_PID_1, "true"]) != 0:
        print("skipped: this user may not make namespaces")
        sys.exit(77)
    with folder() as root:
        environment = furnish(root)
        orphans_are_reaped_and_a_stop_is_passed_on(root, environment)
        a_crash_costs_one_event_and_shows_in_the_status(root, environment)
        no_child_outlives_a_killed_command_even_without_proc(root, environment)
        a_banner_is_no_answer_even_without_proc(root, environment)


main()
