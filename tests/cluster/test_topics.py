"""The topics that others write and read, with kcat as the client."""

import base64
import gzip
import json
import os
import subprocess

import pytest

from conftest import ROOT, counters_of
from server.samples import NUMBERS
from server.stubs import api
from servers import PATIENCE_SECONDS, wait_until
from test_docs import blocks

CONSUMED = ("triggers", "assignments", "tasks", "chunks", "batches", "signals")


class Topics:
    def __init__(self, cluster, penstock):
        self.cluster, self.penstock = cluster, penstock

    def kcat(self, topic, *args):
        command = ["kcat", "-b", self.cluster.brokers, "-t", self.cluster.topic(topic), *args]
        return subprocess.check_output(list(map(str, command)), timeout=PATIENCE_SECONDS)

    def write(self, topic, *messages, partition=0):
        """A dictionary is sent as JSON."""
        texts = [json.dumps(each) if isinstance(each, dict) else each for each in messages]
        files = [self.penstock.write(f"messages/{n}", text) for n, text in enumerate(texts)]
        self.kcat(topic, "-P", "-p", partition, *files)

    def read(self, topic):
        """Everything so far, with `key`, `payload` and `headers`."""
        output = self.kcat(topic, "-C", "-e", "-q", "-J", "-X", "fetch.wait.max.ms=10")
        messages = [json.loads(line.decode(errors="replace")) for line in output.splitlines()]
        for message in messages:
            headers = message.get("headers", [])
            message["headers"] = dict(zip(headers[::2], headers[1::2], strict=True))
        return messages

    def ended_runs(self, count):
        """Waits for so many runs, and gives them oldest first."""

        def ended():
            runs = self.cluster.api.items("/api/runs", "runs")
            return len(runs) >= count and all("ended" in run for run in runs) and runs

        runs = wait_until(ended, f"{count} runs to end")
        assert len(runs) == count
        return runs[::-1]

    def events_until(self, run, last):
        """A run's events in order, without repeats."""

        def events():
            texts = [each["payload"] for each in self.read("events") if each["key"] == run]
            found = list({event["id"]: event for event in map(json.loads, texts)}.values())
            return any(event["type"] == last for event in found) and found

        return wait_until(events, f"the event {last}")

    def set_aside(self, topic):
        name = "penstock_messages_set_aside_total"
        return sum(replica.metric(name, topic=topic) for replica in self.cluster.replicas)


@pytest.fixture
def topics(new_cluster, penstock):
    cluster = new_cluster("--partitions", 2)
    apply(penstock, NUMBERS, "n\n1\n")
    return Topics(cluster, penstock)


def apply(penstock, settings, input=None):
    penstock.connect(settings, input)
    penstock("apply", "connection.yaml")


def trigger(**fields):
    return {"connection": "test"} | fields


def test_a_trigger_is_json_or_protobuf(topics, penstock):
    # In protobuf this name starts with a line feed and a brace, as JSON may.
    name = "n" * ord("{")
    apply(penstock, f"name: {name}")
    packed = {"binary_payload": gzip.compress(b"n\n4\n"), "payload_name": "day.csv.gz"}
    encoded = packed | {"binary_payload": base64.b64encode(packed["binary_payload"]).decode()}
    cases = [
        (trigger(), 1),
        (" \n" + json.dumps(trigger(payload="n\n2\n")), 2),
        (api.Trigger(connection="test", payload="n\n3\n").SerializeToString(), 3),
        (trigger(**encoded), 4),
        (api.Trigger(connection=name, payload="n\n5\n").SerializeToString(), 5),
        (api.Trigger(connection="test", **packed).SerializeToString(), 4),
    ]
    for count, (message, value) in enumerate(cases, start=1):
        topics.write("triggers", message)
        assert topics.ended_runs(count)[-1]["state"] == "FINISHED"
        assert penstock.read() == f"n\n{value}\n"


def test_a_repeated_id_starts_nothing(topics, penstock):
    topics.write("triggers", trigger(id="a"), trigger(id="a", payload="n\n2\n"))
    (first,) = topics.ended_runs(1)
    assert penstock.read() == "n\n1\n"
    assert topics.cluster.api.post("/api/runs", connection="test", idempotency_key="a") == first

    # Triggers wait in the topic while there is no scheduler.
    scheduler = topics.cluster.scheduler
    assert scheduler.terminate() == 0
    again = api.Trigger(connection="test", id="a").SerializeToString()
    topics.write("triggers", again, trigger(id="b", payload="n\n3\n"))
    scheduler.start()
    topics.ended_runs(2)
    assert penstock.read() == "n\n3\n"
    assert topics.read("rejected") == []


def test_a_refused_trigger_is_set_aside_with_its_reason(topics):
    refused = {
        '{"connection": "absent"}': "absent",
        '{"conection": "test"}': "conection",
        '{"connection": "test", "id": [1]}': "",
        '{"connection": "test"': "",
        "{}": "connection",
        "run it, please": "",
    }
    topics.write("triggers", *refused, trigger())
    topics.ended_runs(1)
    copies = topics.read("rejected")
    assert sorted(copy["payload"] for copy in copies) == sorted(refused)
    for copy in copies:
        assert copy["headers"]["topic"] == topics.cluster.topic("triggers")
        assert copy["headers"]["reason"]
        assert refused[copy["payload"]] in copy["headers"]["reason"]
    assert topics.set_aside(topics.cluster.topic("triggers")) == len(refused)


def test_a_malformed_message_blocks_no_topic(topics):
    topics.write("triggers", trigger())
    topics.ended_runs(1)
    names = {topics.cluster.topic(topic) for topic in CONSUMED}
    # Not protobuf; and protobuf, but not a message of Penstock's.
    malformed = (b"\xff" * 20, b"\xf8\x07\x01")
    for topic in CONSUMED:
        listing = json.loads(topics.kcat(topic, "-L", "-J"))
        for partition in range(len(listing["topics"][0]["partitions"])):
            topics.write(topic, *malformed, partition=partition)
    wait_until(lambda: all(topics.set_aside(name) >= len(malformed) for name in names), "counts")
    wait_until(lambda: {copy["headers"]["topic"] for copy in topics.read("rejected")} == names)

    topics.write("triggers", *[trigger()] * 4)
    assert {run["state"] for run in topics.ended_runs(5)} == {"FINISHED"}
    assert all(replica.running for replica in topics.cluster.replicas)


def test_events_tell_how_each_run_went(topics, penstock):
    def start(text):
        payload = base64.b64encode(text.encode()).decode()
        return topics.cluster.api.post("/api/runs", connection="test", payload=payload)["id"]

    for text, last in [("n\n1\n", "finished"), ("n\nx\n", "finished_with_errors")]:
        run = start(text)
        events = topics.events_until(run, last)
        assert [event["type"] for event in events] == ["queued", "running", last]
        assert events[-1]["run"] == topics.cluster.api.get(f"/api/runs/{run}")
    assert "empty" in topics.events_until(start(""), "failed")[-1]["run"]["error"]

    script = "fireEvent('large', {'n': $src.val}); $src.val"
    apply(penstock, f'sections: [{{name: s, fields: [{{to: n, from: n, script: "{script}"}}]}}]')
    events = topics.events_until(start("n\n7\n"), "finished")
    (fired,) = [event["script_event"] for event in events if event["type"] == "script"]
    assert (fired["message"], fired["parameters"]) == ("large", {"n": "7"})

    # With no transformer, a run cannot end by itself.
    assert topics.cluster.of("transformer")[0].terminate() == 0
    run = start("n\n8\n")
    for command, event in [("pause", "paused"), ("cancel", "cancelled")]:
        penstock(command, run)
        topics.events_until(run, event)


def test_an_event_too_large_for_kafka_is_shortened(topics, penstock):
    parameters = ", ".join(f"'k{n}': $src.val" for n in range(300))
    script = f"fireEvent('large', {{{parameters}}}); 1"
    settings = f'sections: [{{name: s, fields: [{{to: n, from: n, script: "{script}"}}]}}]'
    apply(penstock, settings, f"n\n{'x' * 5000}\n")
    run = topics.cluster.api.post("/api/runs", connection="test")["id"]
    events = topics.events_until(run, "finished")
    (shortened,) = [event for event in events if event.get("shortened")]
    assert (shortened["type"], shortened["script_event"]["message"]) == ("script", "large")


def test_the_kcat_examples_of_the_manual(topics, penstock):
    def shell(example):
        script = example.replace("-t penstock.", f"-t {topics.cluster.prefix}.")
        env = os.environ | {"BROKERS": topics.cluster.brokers}
        options = {"cwd": penstock.folder, "env": env, "text": True, "timeout": PATIENCE_SECONDS}
        return subprocess.check_output(["bash", "-eo", "pipefail", "-c", script], **options)

    examples = [text for text in blocks(ROOT / "docs/cluster.md", "sh") if "kcat -b" in text]
    as_json, as_protobuf, read_events, read_rejected = examples
    (penstock.folder / "proto").symlink_to(ROOT / "proto")
    apply(penstock, "name: orders", "Item\nfile\n")

    shell(as_json)
    shell(as_json)
    shell(as_protobuf)
    first, second = topics.ended_runs(2)
    assert counters_of(first) == {"rows": {"inserted": 2}}
    assert penstock.read() == "Item\nfile\n"

    topics.events_until(second["id"], "finished")
    events = [json.loads(line) for line in shell(read_events).splitlines()]
    assert {event["run"]["id"] for event in events} == {first["id"], second["id"]}
    topics.write("triggers", '{"connection": "absent"}')
    assert "reason=" in wait_until(lambda: shell(read_rejected))
