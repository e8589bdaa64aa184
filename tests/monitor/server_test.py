"""The server's guards, and the commands that use it. Usage: server_test.py SEDA"""

import json
import os
import pty
import socket
import subprocess

import running
from running import HOSTILE, SEDA, STARVED, get


def connect(address):
    host, port = address.split(":")
    return socket.create_connection((host, int(port)), timeout=60)


def status_for(address, request):
    with connect(address) as connection:
        connection.sendall(request.encode())
        return int(connection.makefile().readline().split()[1])


def seda(*arguments):
    return subprocess.run([SEDA, *arguments], text=True, capture_output=True)


def check_guards(address):
    assert address.startswith("127.0.0.1:")
    for request, status in [
        ("GET /healthz?x HTTP/1.1\r\nHost: localhost:1", 200),
        ("HEAD / HTTP/1.1\r\nHost: [::1]:1", 200),
        ("GET /status HTTP/1.1\r\nHost: example.test", 403),
        ("GET /status HTTP/1.1\r\nHost: 127.0.0.1.example.test", 403),
        ("POST /status HTTP/1.1\r\nContent-Length: 100", 405),
        ("GET /../CMakeLists.txt HTTP/1.1", 404),
        ("GET /history/99999999999999999999999 HTTP/1.1", 200),
        ("GET / HTTP/1.1\r\nX: " + "x" * 9000, 431),
        ("hello", 400),
    ]:
        assert status_for(address, request + "\r\n\r\n") == status, request

    idle = [connect(address) for _ in range(100)]
    idle[-1].sendall(b"GET / HT")
    assert get(address, "/healthz") == "ok\n"
    assert all(connection.recv(1) == b"" for connection in idle)


def check_commands(address):
    table = seda("top", address).stdout
    assert "The bottleneck is slow" in table and HOSTILE in table and "\x1b" not in table, table

    screen, terminal = pty.openpty()
    with running.process([SEDA, "top", address], stdout=terminal, env={"TERM": "xterm"}):
        shown = b""
        while shown.count(b"<- bottleneck") < 2:
            shown += os.read(screen, 65536)
        assert b"\x1b[J" in shown

    running.wait_for(lambda: "slow: 4 workers busy" in seda("stacks", f"http://{address}/").stdout)
    assert "seda::builtin::Simulate" in get(address, "/stacks")


def check_port_in_use(address, place):
    (place / "p.yaml").write_text(f"""stages:
      a: {{type: generate, count: 1}}
      b: {{type: write, inputs: [a], path: {place}/out}}""")
    second = seda("run", "--listen", address, place / "p.yaml")
    assert second.returncode == 1 and f"cannot listen on {address}: Address" in second.stderr
    assert not (place / "out").exists()


def check_trace(path):
    events = json.loads(path.read_text())["traceEvents"]
    stages = {event["args"]["name"]: event["pid"] for event in events if event["ph"] == "M"}
    assert list(stages) == [HOSTILE, "slow", "end"]
    own = [event for event in events if event["pid"] == stages["slow"]]
    assert len({event["tid"] for event in own if event["name"] == "busy"}) >= 4
    assert max(event["args"]["depth"] for event in own if event["name"] == "queue") > 2000
    assert all(event["args"]["reason"] for event in own if event["name"] == "resize")
    assert any(event["name"] == "resize" for event in own)


def check_secrets():
    yaml = """stages:
      a: {type: generate, count: 1}
      b: {type: write, inputs: [a], path: '${SECRET}'}
      c: {type: simulate, inputs: [a], sleep: 1h}\n"""
    with running.pipeline(yaml, patience="1h", SECRET="/dev/full") as address:
        (error,) = running.wait_for(lambda: json.loads(get(address, "/status"))["errors"])
        assert "'***': No space left" in error, error


with running.folder() as place:
    with running.pipeline(STARVED, "--trace", place / "trace") as address:
        running.await_bottleneck(address, "slow")
        check_guards(address)
        check_commands(address)
        check_port_in_use(address, place)
        for path in ["/status", "/metrics", "/stacks", "/history/1"]:
            assert "the-contents" not in get(address, path)
        # Users' queries name a bucket by the spelling of its bound.
        assert all(f'le="{bound}"' in get(address, "/metrics") for bound in ["2.5e-06", "0.0001"])
    check_trace(place / "trace")
    gone = seda("top", address)
    assert gone.returncode == 1 and f"no answer from {address}" in gone.stderr
check_secrets()
