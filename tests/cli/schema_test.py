"""Checks `seda schema` with an independent validator. Usage: schema_test.py SEDA SOURCE_TREE"""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import yaml

seda, source = sys.argv[1], Path(sys.argv[2])
schema = json.loads(subprocess.check_output([seda, "schema"]))
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)

for name in ["examples/access_log.yaml", "examples/reshape.yaml", "bench/command/logs.yaml"]:
    validator.validate(yaml.safe_load((source / name).read_text()))

for stage, valid in [
    ("{type: discard, inputs: [a], workers: {min: 2}, queue: {max_bytes: 1MiB}}", True),
    ("{type: generate, count: '${N}', rate: 5/s}", True),
    ("{type: nothing}", False),
    ("{type: read}", False),
    ("{type: generate, cuont: 1}", False),
    ("{type: generate, every: 5}", False),
    ("{type: discard, inputs: [a], workers: 0}", False),
    ("{type: filter, inputs: [a], where: {not: {field: a, equals: 1}}}", False),
]:
    assert validator.is_valid({"stages": {"s": yaml.safe_load(stage)}}) == valid, stage
