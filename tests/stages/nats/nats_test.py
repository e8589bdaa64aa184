"""Edges on a real server, on loopback. Usage: nats_test.py SEDA NATS_SERVER EVENTS"""

import subprocess
import sys
from pathlib import Path

import running
from running import wait_for
from server import Server, configured, ends, run_tests

EVENTS = int(sys.argv[3])


def kills_lose_nothing(stack):
    server = Server(stack)
    producer = server.produce(EVENTS, more=f"rate: {EVENTS // 4}/s")
    consumers = [server.consume(name, "ack_wait: 1s", "sleep: 100us") for name in "abc"]
    wait_for(lambda: len(server.records("a.out")) > EVENTS // 50)
    consumers[0].kill()
    wait_for(lambda: len(server.records()) > EVENTS // 3)
    server.kill()
    wait_for(lambda: all("reconnecting" in run.log() for run in consumers[1:]))
    server.start()
    ends(producer)
    # After a crash, server 2.9 at times delivers under a thousand messages a second.
    ends(server.consume("a"), seconds=400)
    for consumer in consumers[1:]:
        consumer.terminate()
        assert "connected again" in ends(consumer)
    numbers = server.numbers()
    assert set(numbers) == set(range(1, EVENTS + 1))
    print(f"{len(numbers) - EVENTS} of {EVENTS} events were repeated")


def a_full_stream_is_back_pressure(stack):
    server = Server(stack)
    producer = server.produce(300, "max_messages: 100")
    wait_for(lambda: "maximum messages exceeded" in producer.log())
    consumer = server.consume("a", "")
    ends(producer)
    wait_for(lambda: len(server.records()) == 300)
    consumer.terminate()
    ends(consumer)
    ends(server.consume("b"))
    assert server.numbers() == list(range(1, 301))
    assert server.records()[0].keys() == {"seq", "message"}


def slow_events_are_kept_alive_and_shared(stack):
    server = Server(stack)
    ends(server.produce(8))
    edge = "until_empty: true, ack_wait: 1s"
    for consumer in [server.consume(name, edge, "sleep: 1500ms, workers: 1") for name in "abcd"]:
        ends(consumer)
    assert server.numbers() == list(range(1, 9))
    assert max(len(server.records(f"{name}.out")) for name in "abcd") <= 4


def hopeless_messages_end_in_failed(stack):
    server = Server(stack)
    ends(server.produce(1))
    server.publish(b"\xff not JSON")
    edge = "until_empty: true, max_deliveries: 3"
    assert "not a JSON object" in ends(server.consume("a", edge, "fail_every: 1"), 1)
    dead_letters = "dead: {type: write, inputs: [in.failed], path: dead}"
    ends(server.consume("a", edge, "fail_every: 1", dead_letters), 1)
    failed = {record["origin"]["line"]: record for record in server.records("dead")}
    assert "deliveries; work: simulated failure" in failed[1]["reason"]
    assert failed[1]["event"]["seq"] == 1
    assert failed[2]["event"] == {"message_base64": "/yBub3QgSlNPTg=="}
    ends(server.consume("a", edge))
    assert len(server.records("dead")) == 2 and not server.records()


def a_later_run_tries_a_failed_message_again(stack):
    server = Server(stack)
    ends(server.produce(1))
    edge = "until_empty: true, max_deliveries: 1"
    assert "did not succeed" in ends(server.consume("a", edge, "fail_every: 1"), 1)
    ends(server.consume("a", edge))
    assert server.numbers() == [1]


def a_missing_permission_is_an_error(stack):
    server = configured(stack, """authorization {users: [
      {user: app, password: 'a"b', permissions: {publish: {deny: "jobs.all"}}}]}""")
    assert "Permissions Violation" in ends(server.produce(1, "user: app, password: 'a\"b'"), 1)


def an_oversized_message_fails_alone(stack):
    server = Server(stack)
    (server.place / "in").write_text(f"a\n{'x' * 2_000_000}\nc\n")
    ends(server.run(f"""
      in: {{type: read, path: in}}
      out: {{type: nats_out, inputs: [in], {server.edge()}}}
      dead: {{type: write, inputs: [out.failed], path: dead}}"""))
    (failed,) = server.records("dead")
    assert "max_payload" in failed["reason"] and len(failed["event"]["message"]) == 2_000_000
    ends(server.consume("a"))
    assert [record["message"] for record in server.records()] == ["a", "c"]


def errors_name_the_cause_and_no_secret(stack):
    server = Server(stack, "--user", "app", "--pass", "right-secret")
    ends(server.produce(1, "user: app, password: right-secret"))
    log = ends(server.produce(1, "user: app, password: wrong-secret"), 1)
    assert "Authorization Violation" in log and "secret" not in log, log
    stages = """
      in: {type: nats_in, url: '${URL}', stream: jobs_all, until_empty: true}
      out: {type: write, inputs: [in], path: a.out}"""
    url = f"nats://app:right-secret@127.0.0.1:{server.port}"
    ends(server.run(stages, URL=url))
    assert server.numbers() == [1]
    server.kill()
    log = ends(server.run(stages, URL=url), 1)
    assert f"cannot connect to NATS at nats://***@127.0.0.1:{server.port}" in log, log


def copies_that_start_together_share_one_stream(stack):
    server = Server(stack)
    for stream in range(EVENTS // 2000):
        edge = f"url: 'nats://127.0.0.1:{server.port}', subject: race.{stream}, until_empty: true"
        stages = f"  in: {{type: nats_in, {edge}}}\n  out: {{type: discard, inputs: [in]}}"
        for copy in [server.run(stages) for _ in range(4)]:
            ends(copy)


def the_examples_carry_a_log_across(stack):
    server = Server(stack)
    examples = Path(__file__).parents[3] / "examples"
    runs = [server.run((examples / name).read_text().removeprefix("stages:"), LOG="app.log",
                       NATS_URL=f"nats://127.0.0.1:{server.port}")
            for name in ["near_side.yaml", "far_side.yaml"]]
    (server.place / "app.log").write_text('{"a": 19.90}\noops\n')
    wait_for(lambda: len(server.records("*.ndjson")) == 2)
    for run in runs:
        run.terminate()
        ends(run)
    assert (server.place / "records.ndjson").read_text() == '{"a":19.90}\n'
    assert server.records("log.checkpoint")[1]["line"] == 2


def tls_checks_the_server(stack):
    place = stack.enter_context(running.folder())
    for name in "ours", "other":
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=x",
                        "-addext", "subjectAltName=IP:127.0.0.1,DNS:127.0.0.1",
                        "-keyout", f"{name}.key", "-out", name],
                       cwd=place, check=True, capture_output=True)
    server = Server(stack, "--tlsverify", "--tlscert", place / "ours",
                    "--tlskey", place / "ours.key", "--tlscacert", place / "ours")
    client = f"certificate: {place}/ours, private_key: {place}/ours.key"
    ends(server.produce(1, f"ca: {place}/ours, {client}"))
    assert "cannot connect" in ends(server.produce(1, f"ca: {place}/other, {client}"), 1)
    assert "cannot connect" in ends(Server(stack).produce(1, "tls: true"), 1)


def messages_of_the_first_release_open_whole(stack):
    server = Server(stack)
    server.make_stream(retention="workqueue")
    released = Path(__file__).parent / "released"
    with (released / "published.nats").open("rb") as frames:
        for line in frames:
            assert line.startswith(b"PUB "), "it sent no headers"
            server.publish(frames.read(int(line.split()[-1]) + 2)[:-2])
    ends(server.consume("a"))
    assert (server.place / "a.out").read_bytes() == (released / "records.ndjson").read_bytes()


run_tests([kills_lose_nothing, a_full_stream_is_back_pressure,
           slow_events_are_kept_alive_and_shared, hopeless_messages_end_in_failed,
           an_oversized_message_fails_alone, errors_name_the_cause_and_no_secret,
           a_later_run_tries_a_failed_message_again, a_missing_permission_is_an_error,
           copies_that_start_together_share_one_stream, the_examples_carry_a_log_across,
           tls_checks_the_server, messages_of_the_first_release_open_whole])
