"""A real NATS server on loopback, for a test script whose arguments begin SEDA NATS_SERVER."""

import contextlib
import itertools
import json
import os
import socket
import socketserver
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import running
from running import SEDA, wait_for

NUMBERS = itertools.count()

# Else ThreadSanitizer would add a second to each of the many short runs.
# The command does not wait for its threads when one is stuck.
os.environ["TSAN_OPTIONS"] = (
    os.environ.get("TSAN_OPTIONS", "") + " atexit_sleep_ms=0 report_thread_leaks=0")


class Server:
    def __init__(self, stack, *flags):
        self.stack, self.flags, self.port = stack, flags, -1
        self.place = stack.enter_context(running.folder())
        self.start()
        self.client_port = self.port
        self.variables = {}

    def start(self):
        command = [sys.argv[2], "-js", "-a", "127.0.0.1", "-p", str(self.port), "-sd", self.place,
                   "--ports_file_dir", self.place, "-l", self.place / "log", *self.flags]
        self.process = self.stack.enter_context(running.process(command))
        files = f"*_{self.process.pid}.ports"
        ports = wait_for(lambda: "".join(file.read_text() for file in self.place.glob(files)))
        self.port = int(json.loads(ports)["nats"][0].split(":")[-1])

    def kill(self):
        self.process.kill()
        self.process.wait()

    def edge(self, more=""):
        return f"url: 'nats://127.0.0.1:{self.client_port}', subject: jobs.all, {more}"

    def run(self, stages, *flags, **variables):
        file = self.place / f"{next(NUMBERS)}.yaml"
        file.write_text(f"stages:\n{stages}")
        with file.with_suffix(".log").open("w") as log:
            run = self.stack.enter_context(running.process(
                [SEDA, "run", "--quiet", *flags, file], cwd=self.place, stderr=log,
                env=os.environ | self.variables | variables))
        run.log = file.with_suffix(".log").read_text
        return run

    def produce(self, count, edge="", more=""):
        return self.run(f"""
          numbers: {{type: generate, count: {count}, {more}}}
          out: {{type: nats_out, inputs: [numbers], {self.edge(edge)}}}""")

    def consume(self, name, edge="until_empty: true", work="", more=""):
        return self.run(f"""
          in: {{type: nats_in, {self.edge(edge)}}}
          work: {{type: simulate, inputs: [in], {work}}}
          out: {{type: write, inputs: [work], path: {name}.out}}
          {more}""")

    def records(self, pattern="*.out"):
        lines = [line for file in self.place.glob(pattern) for line in file.open()]
        return [json.loads(line) for line in lines if line.endswith("\n")]

    def numbers(self, pattern="*.out"):
        return sorted(record["seq"] for record in self.records(pattern))

    def ask(self, subject, payload, headers=b""):
        """Publishes as another program would, and returns the server's answer."""
        with socket.create_connection(("127.0.0.1", self.port)) as link:
            link.sendall(b'CONNECT {"verbose":false,"headers":true}\r\nSUB done 1\r\n'
                         + frame(subject, b"done", payload, headers))
            return next(json.loads(line) for line in link.makefile("rb") if line.startswith(b"{"))

    def publish(self, payload, headers=b""):
        assert "error" not in self.ask(b"jobs.all", payload, headers)

    def api(self, operation, **request):
        body = json.dumps(request).encode() if request else b""
        answer = self.ask(f"$JS.API.{operation}".encode(), body)
        assert "error" not in answer, answer
        return answer

    def make_stream(self, **config):
        usual = {"name": "jobs_all", "subjects": ["jobs.all"]}
        self.api("STREAM.CREATE.jobs_all", **usual | config)

    def make_consumer(self, name="seda", **config):
        usual = {"durable_name": name, "ack_policy": "explicit"}
        self.api(f"CONSUMER.DURABLE.CREATE.jobs_all.{name}", stream_name="jobs_all",
                 config=usual | config)

    def stream(self):
        return self.api("STREAM.INFO.jobs_all")["state"]

    def consumer(self):
        return self.api("CONSUMER.INFO.jobs_all.seda")


class Proxy(socketserver.ThreadingTCPServer):
    """Stands before a server. What a client publishes is replaced by the frame that
    `change(subject, reply, payload)` returns, if it returns one."""

    daemon_threads = True

    def __init__(self, server, change):
        super().__init__(("127.0.0.1", 0), None)
        self.target, self.change = server.port, change
        server.client_port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        server.stack.callback(self.server_close)
        server.stack.callback(self.shutdown)

    def finish_request(self, client, _address):
        with socket.create_connection(("127.0.0.1", self.target)) as server:
            for end in client, server:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.copy, args=[server, client], daemon=True).start()
            with contextlib.suppress(OSError), client.makefile("rb") as lines:
                for line in lines:
                    if line.startswith(b"PUB "):
                        _, subject, *reply, size = line.split()
                        payload = lines.read(int(size) + 2)
                        changed = self.change(subject, b"".join(reply), payload[:-2])
                        line = changed or line + payload
                    server.sendall(line)
                server.shutdown(socket.SHUT_RDWR)

    @staticmethod
    def copy(source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)


def frame(subject, reply, payload, headers=b""):
    words = [b"HPUB", subject, reply, b"%d" % len(headers)] if headers else [b"PUB", subject, reply]
    return b"%s %d\r\n%s%s\r\n" % (b" ".join(words), len(headers + payload), headers, payload)


def configured(stack, text):
    config = stack.enter_context(running.folder()) / "server.conf"
    config.write_text(text)
    return Server(stack, "-c", config)


def ends(run, status=0, seconds=120):
    assert run.wait(seconds) == status, run.log()
    return run.log()


def run_tests(tests, at_once=1):
    """Each test gets an ExitStack for what it starts."""
    def run(test):
        with contextlib.ExitStack() as started:
            test(started)
        print(test.__name__, flush=True)

    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(run, tests))
