"""Kills and freezes each service, and restarts Kafka and Redis, under runs into a table and a file.

PENSTOCK_FAULT_SEED picks other orders, victims and moments.
"""

import itertools
import json
import os
import random
import subprocess
import time

import pytest

from servers import PATIENCE_SECONDS, SERVICES, ApiError, wait_until

from .loads import UNDER_WAY, FileLoad, TableLoad, processed

SEED = int(os.environ.get("PENSTOCK_FAULT_SEED", 1))
FAULTS = [
    *itertools.product(["kill", "freeze"], SERVICES),
    ("restart", "kafka"),
    ("restart", "redis"),
]
# Most faults take a consumer's session to run out, so the short test leaves out three.
FEW_FAULTS = sorted(
    set(FAULTS) - {("kill", "extractor"), ("freeze", "transformer"), ("freeze", "notifier")}
)
STEPS = ("--chunk-bytes", 1000, "--checkpoint-millis", 50)
# More rows than a window of such chunks holds, so work already under way cannot pass for recovery.
BEYOND_A_WINDOW = 5000


class Series:
    """Runs of one load, one after another for as long as someone asks how far they are."""

    def __init__(self, load):
        self.load = load
        self.finished = []
        self.current = None

    def progress(self):
        """How many rows all of them have checkpointed."""
        key = str(len(self.finished))
        self.current = self.current or self.load.start(idempotency_key=key)
        run = self.load.get(self.current)
        if run["state"] not in UNDER_WAY:
            self.finish()
            return self.progress()
        return len(self.finished) * self.load.rows + processed(run)

    def finish(self):
        self.load.check_whole(self.current)
        self.finished.append(self.current)
        self.current = None


class Trial:
    def __init__(self, cluster, penstock, db, servers, rows, effort):
        self.cluster = cluster
        self.servers = servers
        self.chance = random.Random(SEED)
        self.table = Series(TableLoad(cluster, penstock, db, "to_table", rows, effort=effort))
        self.file = Series(FileLoad(cluster, penstock, "to_file", rows, effort=effort))
        self.probe = FileLoad(cluster, penstock, "probe", rows=1)
        self.probes = []

    def suffer(self, faults):
        """Gives each fault with the seconds that it took for work to resume."""
        delays = []
        for kind, name in faults:
            self.advance(self.chance.randrange(1, BEYOND_A_WINDOW))
            seconds = self.restart(name) if kind == "restart" else self.take_out(kind, name)
            print(f"{kind} {name}: work resumed within {seconds:.1f} s")
            delays.append((seconds, f"{kind} {name}"))
        self.check_all()
        return delays

    def restart(self, name):
        server = self.servers[name]
        server.kill()
        try:
            time.sleep(self.chance.uniform(0, 2))
        finally:
            server.start()
        return self.await_recovery()

    def take_out(self, kind, service):
        """The victim stays away until the other replica has shown that it does the work."""
        replicas = self.cluster.of(service)
        busy = [r for r in replicas if r.metric("penstock_backlog", service=service)]
        candidates = busy or replicas
        victim = candidates[int(self.chance.random() * len(candidates))]
        leave, come_back = (victim.kill, victim.start)
        if kind == "freeze":
            leave, come_back = (victim.freeze, victim.thaw)
        leave()
        seconds = self.await_recovery()
        come_back()
        return seconds

    def await_recovery(self):
        """Both series must move on, and a new run must go from its start to its event."""
        began = time.monotonic()
        key = str(len(self.probes))
        self.probes.append(patiently(lambda: self.probe.start(idempotency_key=key)))
        self.advance(BEYOND_A_WINDOW)
        patiently(lambda: self.probe.check_whole(self.probes[-1]))
        wait_until(lambda: self.probes[-1] in self.announced(), "the new run's event")
        return time.monotonic() - began

    def advance(self, rows):
        goals = {series: patiently(series.progress) + rows for series in (self.table, self.file)}
        wait_until(
            lambda: min(patiently(series.progress) - goal for series, goal in goals.items()) >= 0,
            "both series to move on",
        )

    def announced(self):
        """The runs whose end is on the topic `events`."""
        topic = self.cluster.topic("events")
        command = ["kcat", "-b", self.cluster.brokers, "-t", topic, "-C", "-e", "-q"]
        command += ["-X", "fetch.wait.max.ms=10"]
        output = subprocess.check_output(command, timeout=PATIENCE_SECONDS)
        events = map(json.loads, output.splitlines())
        return {event["run"]["id"] for event in events if event["type"].startswith("finished")}

    def check_all(self):
        self.table.finish()
        self.file.finish()
        # Again, since a thawed loader could have written after a run was first checked.
        for run in self.table.finished:
            self.table.load.check_whole(run)
        assert self.file.load.files() == {self.file.load.output}
        runs = {*self.table.finished, *self.file.finished, *self.probes}
        assert {run["id"] for run in self.cluster.api.items("/api/runs", "runs")} == runs
        wait_until(lambda: self.announced() == runs, "every run's event")
        assert [r.log.name for r in self.cluster.replicas if not r.running] == []


def patiently(call):
    """Repeats a call while the scheduler says that it cannot reach Kafka or Redis."""

    def attempt():
        try:
            return [call()]
        except ApiError as error:
            if error.status != 503:
                raise
            return None

    return wait_until(attempt, "the API to be available")[0]


@pytest.fixture
def new_trial(db, new_cluster, penstock, kafka, redis):
    def make(**sizes):
        cluster = new_cluster(*STEPS, replicas=2)
        return Trial(cluster, penstock, db, {"kafka": kafka, "redis": redis}, **sizes)

    return make


def shuffled(faults, count):
    """Every fault comes once before any comes again."""
    chance = random.Random(SEED)
    rounds = (chance.sample(faults, len(faults)) for _ in itertools.count())
    return list(itertools.islice(itertools.chain.from_iterable(rounds), count))


def test_a_few_faults_lose_and_repeat_nothing(new_trial):
    new_trial(rows=40_000, effort=200).suffer(shuffled(FEW_FAULTS, len(FEW_FAULTS)))


@pytest.mark.long
def test_a_hundred_faults_lose_and_repeat_nothing(new_trial, record_property, capsys):
    seconds, fault = max(new_trial(rows=200_000, effort=200).suffer(shuffled(FAULTS, 100)))
    record_property("worst_seconds_to_resume", seconds)
    with capsys.disabled():
        print(f"\nIn 100 faults, work resumed within {seconds:.1f} s at worst ({fault}).")
