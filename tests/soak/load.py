"""The events that a soak sends through soak.yaml, and a ledger of what became of them."""

import collections
import json

# How many of a thousand events take each branch.
MIX = {"other": 800, "blocking": 60, "keyed": 40, "flaky": 50, "lossy": 40, "late": 3,
       "spawned": 2, "resident": 5}
CHILD_FAULTS = {"none": 16, "crash": 3, "hang": 1}


def draw(random, weights):
    return random.choices(list(weights), list(weights.values()))[0]


class Load:
    """One thread may send while another collects."""

    def __init__(self, random):
        self.random = random
        self.sent = collections.Counter()
        self.results = collections.Counter()
        self.failures = collections.Counter()
        self.awaited = {}
        self.strays = []

    def send(self, pipe, count):
        pipe.write("".join(json.dumps(self.next_event()) + "\n" for _ in range(count)))
        pipe.flush()

    def next_event(self):
        branch = draw(self.random, MIX)
        event = {"id": self.sent.total(), "branch": branch, "key": self.random.randrange(20),
                 "fault": draw(self.random, CHILD_FAULTS),
                 "padding": "x" * self.random.choice((0, 30, 900))}
        self.sent[branch] += 1
        self.awaited[event["id"]] = branch
        return event

    def collect(self, pipe):
        for line in pipe:
            record = json.loads(line)
            if branch := self.awaited.pop(record.get("event", record)["id"], None):
                (self.failures if "reason" in record else self.results)[branch] += 1
            else:
                self.strays.append(line)

    def discrepancies(self, stages):
        """Compares the ledger with the stages of the final report."""
        if self.strays:
            yield f"{len(self.strays)} events came out twice, such as {self.strays[0]}"
        missing = collections.Counter(self.awaited.values())
        if lost := missing.total() - missing["lossy"]:
            yield f"{lost} events never came out: {dict(missing)}"
        total = self.sent.total()
        expected = dict.fromkeys(("lines", "parse", "branch"), (total, total, 0, 0))
        expected["out"] = (total - missing.total(), total - missing.total(), 0, 0)
        for name in MIX.keys() - {"other"}:
            expected[name] = (self.sent[name], self.results[name], self.failures[name],
                              missing[name])
        for name, stage in stages.items():
            counts = tuple(stage[count] for count in (
                "received", "completed", "failed", "dropped", "abandoned", "deferred", "held"))
            if counts != (*expected[name], 0, 0):
                yield f"'{name}' reports {counts}, but the ledger has {expected[name]}"
