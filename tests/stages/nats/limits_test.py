"""Edges on streams, consumers and servers that others have set up, with limits of their own.

Usage: limits_test.py SEDA NATS_SERVER [WRONG_WALL_CLOCK_LIBRARY]
"""

import json
import re
import sys

import running
from running import wait_for
from server import Proxy, Server, configured, ends, frame, run_tests

MILLISECOND = 1_000_000
DEAD_LETTERS = "dead: {type: write, inputs: [in.failed], path: dead}"


def upto(count):
    return list(range(1, count + 1))


def a_busy_or_full_server_is_back_pressure(stack):
    """Servers from 2.11 say that they are busy, so a proxy answers for one."""
    server = Server(stack)
    busy = b"NATS/1.0 429 Too Many Requests\r\n\r\n"
    error = b'{"error":{"code":%d,"err_code":%d,"description":"%s"},"stream":"jobs_all","seq":0}'
    refusals = [(error % (429, 10167, b"too many requests"), busy), (b"", busy),
                (error % (400, 10002, b"resource limits exceeded for account"), b"")] * 20

    def refuse(subject, reply, _payload):
        return subject == b"jobs.all" and refusals and frame(reply, b"", *refusals.pop())

    Proxy(server, refuse)
    ends(server.run(f"""
      numbers: {{type: generate, count: 200}}
      out: {{type: nats_out, inputs: [numbers], batch: {{size: 200, wait: 1h}}, {server.edge()}}}
      """))
    ends(server.consume("a"))
    assert not refusals and server.numbers() == upto(200)


def a_stream_that_discards_is_refused(stack):
    server = Server(stack)
    for config, rule in [({"retention": "interest"}, "no consumer for 'jobs.all'"),
                         ({"max_msgs_per_subject": 5, "discard": "new"}, "max_msgs_per_subject"),
                         ({"max_age": 3_600_000 * MILLISECOND}, "max_age"),
                         ({"max_msgs": 5}, "max_msgs of 5"), ({"max_bytes": 999}, "max_bytes")]:
        server.make_stream(**config)
        log = ends(server.produce(9), 1)
        assert rule in log and "allow_discard" in log, log
        assert server.stream()["last_seq"] == 0
        ends(server.produce(9, "allow_discard: true"))
        server.api("STREAM.DELETE.jobs_all")
    server.make_stream(no_ack=True)
    assert "no_ack" in ends(server.produce(1, "allow_discard: true"), 1)


def an_interest_stream_needs_a_consumer_of_the_subject(stack):
    server = Server(stack)
    server.make_stream(retention="interest", subjects=["jobs.>"])
    server.make_consumer("other", filter_subject="jobs.*.late")
    assert "no consumer" in ends(server.produce(3), 1)
    server.make_consumer("ours", filter_subject="jobs.*")
    ends(server.produce(3))
    producer = server.produce(1_000_000, more="rate: 50/s")
    wait_for(lambda: server.stream()["messages"] > 3)
    server.api("CONSUMER.DELETE.jobs_all.ours")
    producer.terminate()
    assert "no consumer" in ends(producer, 1)


def a_reader_tells_what_was_discarded(stack):
    server = Server(stack)
    server.make_stream(max_msgs=5)
    server.make_consumer()
    ends(server.produce(20, "allow_discard: true"))
    assert "discarded at least 15 unread messages" in ends(server.consume("a"), 1)
    assert server.numbers() == [16, 17, 18, 19, 20]
    ends(server.produce(5, "allow_discard: true"))
    ends(server.consume("a"))
    ends(server.produce(20, "allow_discard: true"))
    ends(server.consume("a", "until_empty: true, allow_discard: true"))
    ends(server.consume("a", "until_empty: true, consumer: newcomer"))


def a_stream_that_vanishes_fails_both_sides(stack):
    server = Server(stack)
    for start in [lambda: server.produce(1_000_000, more="rate: 50/s"),
                  lambda: server.consume("a", "")]:
        run = start()
        wait_for(lambda: server.api("STREAM.NAMES")["streams"]
                 and (server.stream()["messages"] or server.stream()["consumer_count"]))
        server.api("STREAM.DELETE.jobs_all")
        wait_for(lambda: "made again" in run.log())
        run.terminate()
        assert "vanished" in ends(run, 1)
        server.api("STREAM.DELETE.jobs_all")


def the_last_delivery_ends_in_failed_or_is_named(stack):
    for max_deliver in 1, 2:
        server = Server(stack)
        ends(server.produce(3))
        server.make_consumer(max_deliver=max_deliver)
        ends(server.consume("a", work="fail_every: 1", more=DEAD_LETTERS), 1)
        assert sorted(record["event"]["seq"] for record in server.records("dead")) == upto(3)
        assert server.stream()["messages"] == 0
        ends(server.produce(2))
        log = ends(server.consume("a", work="fail_every: 1"), 1)
        assert re.search(r"max_deliver.*sequence 4", log) and re.search(r"max_deliver.*5", log), log
        assert "sequence 4-5" in ends(server.consume("a"), 1)


def messages_that_a_crash_strands_are_named(stack):
    server = Server(stack)
    server.make_stream()
    server.make_consumer(max_deliver=1, ack_wait=200 * MILLISECOND)
    ends(server.produce(1))
    victim = server.consume("a", work="sleep: 1h")
    wait_for(lambda: server.consumer()["delivered"]["consumer_seq"] == 1)
    victim.kill()
    assert re.search("max_deliver.*(sequence 1|1 in all)", ends(server.consume("a"), 1))
    assert "1 in all" in ends(server.consume("a"), 1)


def pulls_keep_to_the_consumers_limits(stack):
    server = Server(stack)
    ends(server.produce(300))
    server.publish(json.dumps({"seq": 301, "text": "x" * 5000}).encode())
    server.publish(b'{"seq":302}', b"NATS/1.0\r\nStatus: 409\r\n\r\n")
    pulls = []
    Proxy(server, lambda subject, _, pull: b".NEXT." in subject and pulls.append(json.loads(pull)))
    server.make_consumer(max_batch=3, max_expires=200 * MILLISECOND, max_bytes=1000, max_waiting=1)
    assert "refused" not in ends(server.consume("a"))
    assert server.numbers() == upto(302)
    assert max(pull["batch"] for pull in pulls) == 3
    assert all(0 < pull["max_bytes"] <= 1000 or pull["batch"] == 1 for pull in pulls)


def limits_that_change_are_followed(stack):
    server = Server(stack)
    ends(server.produce(1))
    server.make_consumer()
    consumer = server.consume("a", "")
    wait_for(server.records)
    server.make_consumer(max_batch=1)
    ends(server.produce(50))
    wait_for(lambda: len(server.records()) == 51)
    consumer.terminate()
    ends(consumer)


def a_consumer_is_made_within_the_servers_limits(stack):
    server = configured(stack, "jetstream {limits {max_ack_pending: 2, max_request_batch: 1}}")
    ends(server.produce(20))
    ends(server.consume("a"))
    assert server.numbers() == upto(20)
    assert server.consumer()["config"]["max_ack_pending"] == 2
    for payload in b"bad", b"worse", b"{}":
        server.publish(payload)
    assert "fill the max_ack_pending" in ends(server.consume("a"), 1)


def a_consumer_of_headers_is_refused(stack):
    server = Server(stack)
    ends(server.produce(1))
    server.make_consumer(headers_only=True)
    assert "headers_only" in ends(server.consume("a", more=DEAD_LETTERS), 1)
    assert server.stream()["messages"] == 1


def a_stream_that_is_full_of_bytes_loses_nothing(stack):
    """Each message takes 162 bytes. After the third, the next payload alone would still fit."""
    server = Server(stack)
    server.make_stream(retention="workqueue", discard="new", max_bytes=630)
    lines = ["x" * 1000] + [f"{number:0110}" for number in range(6)]
    (server.place / "in").write_text("\n".join(lines) + "\n")
    producer = server.run(f"""
      in: {{type: read, path: in}}
      out: {{type: nats_out, inputs: [in], {server.edge()}}}
      dead: {{type: write, inputs: [out.failed], path: dead}}""")
    wait_for(lambda: "maximum bytes" in producer.log() or producer.poll() is not None)
    consumer = server.consume("a", "")
    ends(producer)
    wait_for(lambda: server.stream()["messages"] == 0)
    consumer.terminate()
    ends(consumer)
    assert sorted(record["message"] for record in server.records()) == lines[1:]
    (failed,) = server.records("dead")
    assert "max_bytes of 630" in failed["reason"]


def producers_that_share_a_full_stream_lose_nothing(stack):
    server = Server(stack)
    server.make_stream(retention="workqueue", discard="new", max_bytes=5000)
    producers = [server.produce(60) for _ in range(4)]
    wait_for(lambda: any("maximum bytes" in producer.log() for producer in producers))
    consumer = server.consume("a", "", "sleep: 1ms, workers: 1")
    for producer in producers:
        ends(producer)
    wait_for(lambda: server.stream()["messages"] == 0)
    consumer.terminate()
    ends(consumer)
    assert server.numbers() == sorted(upto(60) * 4)


def a_user_needs_no_more_than_the_basic_permissions(stack):
    server = configured(stack, """no_auth_user: admin
      authorization {users: [{user: admin, password: a}, {user: app, password: b, permissions: {
        publish: {deny: ["$JS.API.CONSUMER.LIST.>", "$JS.API.STREAM.MSG.GET.>"]},
        subscribe: {allow: "_INBOX.>"}}}]}""")
    for retention in "interest", "workqueue":
        server.make_stream(retention=retention)
        server.make_consumer(max_deliver=3)
        ends(server.produce(5, "user: app, password: b"))
        ends(server.consume(retention, "until_empty: true, user: app, password: b"))
        assert server.numbers(f"{retention}.out") == upto(5)
        server.api("STREAM.DELETE.jobs_all")


def check_healthy_while_waiting(server, edge, hold_up, sign):
    producer = server.run(f"""
      numbers: {{type: generate, rate: 50/s}}
      out: {{type: nats_out, inputs: [numbers], {server.edge(edge)}}}
stuck_after: 1s""", "--listen", "0")
    server.stack.callback(producer.kill)
    address = wait_for(lambda: re.search(r"http://([\d.:]+)", producer.log()))[1]

    def status():
        return json.loads(running.get(address, "/status"))

    wait_for(lambda: status()["stages"]["out"]["completed"])
    hold_up()
    wait_for(lambda: sign in producer.log())
    would_be_stuck = status()["elapsed_s"] + 1.5
    wait_for(lambda: status()["elapsed_s"] > would_be_stuck)
    assert running.get(address, "/healthz") == "ok\n"
    wait_for(lambda: status()["stages"]["out"]["verdict"] == "backpressured")
    assert "waits for its destination" in running.get(address, "/status")


def a_full_stream_leaves_a_producer_healthy(stack):
    check_healthy_while_waiting(Server(stack), "max_messages: 5", lambda: None, "maximum messages")


def an_outage_leaves_a_producer_healthy(stack):
    server = Server(stack)
    check_healthy_while_waiting(server, "", server.kill, "reconnecting")


def an_outage_counts_against_a_timeout(stack):
    server = Server(stack)
    producer = server.produce(1_000_000, "timeout: 200ms", "rate: 50/s")
    wait_for(lambda: server.api("STREAM.NAMES")["streams"] and server.stream()["messages"])
    server.kill()
    wait_for(lambda: "timed out" in producer.log())
    producer.kill()


def a_stop_before_the_end_is_no_success(stack):
    server = Server(stack)
    ends(server.produce(1000))
    edge = "until_empty: true, ack_wait: 1h"  # The next run gets only what this one gives back.
    consumer = server.consume("a", edge, "sleep: 200ms, workers: 1")
    wait_for(server.records)
    consumer.terminate()
    assert re.search(r"\d+ messages for the consumer 'seda'", ends(consumer, 4))
    ends(server.consume("b"))
    assert server.numbers() == upto(1000)


def a_stop_gives_messages_back_at_the_cost_of_one_delivery(stack):
    server = Server(stack)
    ends(server.produce(5))
    server.make_consumer(max_deliver=2)
    consumer = server.consume("a", "", "sleep: 1h, workers: 5", """
          dead: {type: write, inputs: [in.failed, work.failed], path: dead}
shutdown_timeout: 500ms""")
    wait_for(lambda: (state := server.consumer())["num_ack_pending"] == 5 and state["num_waiting"])
    consumer.terminate()
    assert consumer.wait(120) in (0, 3), consumer.log()  # It is 0 if no worker had begun.
    assert not server.records("dead")
    ends(server.consume("b"))
    assert server.numbers() == upto(5) and server.consumer()["delivered"]["consumer_seq"] == 10


def a_stop_gives_back_a_message_whose_handler_is_stuck(stack):
    server = Server(stack)
    ends(server.produce(2))
    consumer = server.consume("a", "ack_wait: 1h", "hang_every: 2, workers: 1",
                              "\nshutdown_timeout: 500ms")
    wait_for(server.records)
    consumer.terminate()
    assert consumer.wait(120) in (0, 3), consumer.log()
    ends(server.consume("b"))
    assert server.numbers() == [1, 2]


def a_stop_finishes_a_message_that_would_not_come_again(stack):
    server = Server(stack)
    ends(server.produce(100))
    server.make_consumer(max_deliver=1)
    consumer = server.consume("a", "", "sleep: 200ms, workers: 1")
    wait_for(server.records)
    consumer.terminate()
    ends(consumer)
    ends(server.consume("b"))
    assert server.numbers() == upto(100)


def a_login_may_hold_quotes_and_backslashes(stack):
    secret = 'a"b\\n\\c'
    stages = """
      in: {type: generate, count: 1}
      out: {type: nats_out, inputs: [in], subject: jobs, url: '${URL}', %s}"""
    for flags, options, login in [(["--user", "app", "--pass"], "user: app, password", "app:"),
                                  (["--auth"], "token", "")]:
        server = Server(stack, *flags, secret)
        place = f"127.0.0.1:{server.port}"
        ends(server.run(stages % f"{options}: '{secret}'", URL=place))
        ends(server.run(stages % "", URL=f"nats://{login}{secret}@{place}"))


def a_clock_that_is_set_back_holds_nothing_up(stack):
    """Every wait by the wall clock lasts an hour longer here."""
    server = Server(stack)
    server.variables = {"LD_PRELOAD": sys.argv[3], "SEDA_TEST_CLOCK_ERROR": "+3600"}
    consumer = server.consume("a", "")
    ends(server.produce(100))
    wait_for(lambda: server.stream()["messages"] == 0)
    server.kill()
    wait_for(lambda: "reconnecting" in consumer.log())
    server.start()
    server.publish(b'{"seq":101}')
    wait_for(lambda: 101 in server.numbers())
    consumer.terminate()
    ends(consumer)
    assert set(server.numbers()) == set(upto(101))


TESTS = [
    a_busy_or_full_server_is_back_pressure, a_stream_that_discards_is_refused,
    an_interest_stream_needs_a_consumer_of_the_subject, a_reader_tells_what_was_discarded,
    a_stream_that_vanishes_fails_both_sides, the_last_delivery_ends_in_failed_or_is_named,
    messages_that_a_crash_strands_are_named, pulls_keep_to_the_consumers_limits,
    limits_that_change_are_followed, a_consumer_is_made_within_the_servers_limits,
    a_consumer_of_headers_is_refused, a_stream_that_is_full_of_bytes_loses_nothing,
    producers_that_share_a_full_stream_lose_nothing,
    a_user_needs_no_more_than_the_basic_permissions, a_full_stream_leaves_a_producer_healthy,
    an_outage_leaves_a_producer_healthy, an_outage_counts_against_a_timeout,
    a_stop_before_the_end_is_no_success, a_stop_gives_messages_back_at_the_cost_of_one_delivery,
    a_stop_gives_back_a_message_whose_handler_is_stuck,
    a_stop_finishes_a_message_that_would_not_come_again, a_login_may_hold_quotes_and_backslashes]
if any(sys.argv[3:]):  # A sanitizer allows no preloaded library.
    TESTS.insert(0, a_clock_that_is_set_back_holds_nothing_up)
run_tests(TESTS, at_once=4)
