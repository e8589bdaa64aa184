"""Makes synthetic input for the workloads. The same arguments always give the same file."""

import json
import random
from datetime import datetime, timedelta
from pathlib import Path

AGENTS = [
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/126.0.0.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/17.5 Safari/605.1.15",
]
WORDS = "cart search orders images catalog account reviews checkout café stock".split()
STATUSES = [200] * 14 + [301, 304, 304, 403, 404, 500]


def write_access_log(path: Path, lines: int) -> None:
    """A web-server log in the combined format, from addresses reserved for documentation."""
    rng = random.Random(1)
    time = datetime(2026, 3, 14)
    with path.open("w", encoding="utf-8") as out:
        for _ in range(lines):
            time += timedelta(milliseconds=rng.randrange(900))
            out.write(
                f"203.0.113.{rng.randrange(256)} - - [{time:%d/%b/%Y:%H:%M:%S} +0000] "
                f'"{rng.choice(["GET", "GET", "GET", "POST"])} '
                f'/{rng.choice(WORDS)}/{rng.randrange(10**6)} HTTP/1.1" '
                f"{rng.choice(STATUSES)} {rng.randrange(90000)} "
                f'"https://shop.example/{rng.choice(WORDS)}" "{rng.choice(AGENTS)}"\n'
            )


def write_json_lines(path: Path, records: int, items: int) -> None:
    """Orders of about 100 bytes, and about 110 more for each item."""
    rng = random.Random(2)
    with path.open("w", encoding="utf-8") as out:
        for number in range(records):
            order: dict[str, object] = {
                "id": number,
                "status": rng.choice(STATUSES),
                "user": f"user{rng.randrange(10**5)}",
                "note": " ".join(rng.choices(WORDS, k=4)),
                "paid": rng.random() < 0.5,
            }
            if items:
                order["items"] = [
                    {
                        "sku": f"{rng.getrandbits(48):012x}",
                        "price": rng.randrange(10**4) + 0.25,
                        "tags": rng.choices(WORDS, k=3),
                        "title": f'The "{rng.choice(WORDS)}" {rng.choice(WORDS)}',
                    }
                    for _ in range(items)
                ]
            out.write(json.dumps(order, separators=(",", ":"), ensure_ascii=False) + "\n")
