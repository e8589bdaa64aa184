"""A checkpointed read is killed at random moments. Usage: crash_test.py SEDA"""

import json
import random
import subprocess
import time

import running

LINES = 200_000
random.seed(1)

with running.folder() as place:
    (place / "in").write_text("".join(f"{n} {'x' * (n % 300)}\n" for n in range(LINES)))
    (place / "p.yaml").write_text("""stages:
      in: {type: read, path: in, checkpoint: mark}
      work: {type: simulate, inputs: [in], ordered: false, workers: 2, rate: 100000/s}
      out: {type: write, inputs: [work], path: out}
    """)
    kills = 0
    while True:
        with subprocess.Popen([running.SEDA, "run", "--quiet", "p.yaml"], cwd=place) as run:
            time.sleep(random.uniform(0, 0.3 + kills / 50))
            run.kill()
        if run.returncode == 0:
            break
        assert run.returncode == -9
        kills += 1

    messages = [json.loads(line)["message"] for line in (place / "out").open()]
    assert set(messages) == set((place / "in").read_text().splitlines())
    print(f"{kills} kills repeated {len(messages) - LINES} of {LINES} lines")
    assert kills >= 3 and len(messages) < 3 * LINES
