"""The `logs` job as a Python script. Usage: logs_peer.py LOG ERRORS REST"""

import json
import re
import sys

LINE = re.compile(
    r'^(?P<client>\S+) \S+ (?P<user>\S+) \[(?P<time>[^\]]+)\] "(?P<request>[^"]*)" '
    r'(?P<status>\d{3}) (?P<bytes>\d+) "(?P<referrer>[^"]*)" "(?P<agent>[^"]*)"$'
)


def convert(log_path: str, errors_path: str, rest_path: str) -> None:
    encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode
    with (
        open(log_path, encoding="utf-8") as log,
        open(errors_path, "w", encoding="utf-8") as errors,
        open(rest_path, "w", encoding="utf-8") as rest,
    ):
        for line in log:
            if match := LINE.match(line):
                record = match.groupdict()
                record["status"] = status = int(record["status"])
                record["bytes"] = int(record["bytes"])
                (errors if status >= 400 else rest).write(encode(record) + "\n")


if __name__ == "__main__":
    convert(*sys.argv[1:])
