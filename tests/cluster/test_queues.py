"""Several schedulers keep one queue for each connection, also while a server refuses them."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import servers
from servers import wait_until

from .loads import FileLoad, TableLoad


@pytest.fixture
def cluster(new_cluster):
    return new_cluster(replicas={"scheduler": 3, "loader": 2})


def test_runs_keep_their_order_whichever_scheduler_took_them(db, cluster, penstock):
    load = TableLoad(cluster, penstock, db, "numbers", rows=0)
    schedulers = cluster.of("scheduler")
    with db.transaction() as other:
        other.sql("lock table numbers in exclusive mode")
        runs = [load.start([n], schedulers[n % 3].api) for n in range(1, 13)]
        wait_until(db.someone_waits, "the first run to reach its table")
        assert [load.state(run) for run in runs] == ["RUNNING"] + ["QUEUED"] * 11
        schedulers[1].kill()  # It took the first run, and every third.
    assert {load.await_rest(run)["state"] for run in runs} == {"FINISHED"}
    assert db.sql("select n, run from numbers order by arrival") == list(enumerate(runs, 1))


def test_concurrency_bounds_the_runs_of_all_schedulers_together(db, cluster, penstock):
    load = TableLoad(cluster, penstock, db, "numbers", rows=0, concurrency=2)
    schedulers = cluster.of("scheduler")
    with db.transaction() as other:
        other.sql("lock table numbers in exclusive mode")
        runs = [load.start([n], schedulers[n % 3].api) for n in range(1, 7)]
        wait_until(lambda: db.count("pg_locks where not granted") >= 2, "two runs at the table")
        assert [load.state(run) for run in runs] == ["RUNNING"] * 2 + ["QUEUED"] * 4
    assert {load.await_rest(run)["state"] for run in runs} == {"FINISHED"}
    assert db.sql("select n, run from numbers order by n") == list(enumerate(runs, 1))


def test_one_key_sent_to_all_schedulers_at_once_starts_one_run(db, cluster, penstock):
    load = TableLoad(cluster, penstock, db, "numbers", rows=3)
    apis = [scheduler.api for scheduler in cluster.of("scheduler")] * 4
    with ThreadPoolExecutor(len(apis)) as pool:
        (run,) = set(pool.map(lambda api: load.start(api=api, idempotency_key="once"), apis))
    load.check_whole(run)
    assert [found["id"] for found in cluster.api.items("/api/runs", "runs")] == [run]


def times_logged(db, text):
    return (db.server.folder / "server.log").read_text().count(text)


def test_queued_runs_outlast_a_short_absence_of_their_database(db, cluster, penstock):
    load = TableLoad(cluster, penstock, db, "numbers", rows=0)
    refusal = "not currently accepting connections"
    before = times_logged(db, refusal)
    db.admin.sql(f"alter database {db.name} allow_connections false")
    try:
        runs = [load.start([n]) for n in (1, 2)]
        wait_until(lambda: times_logged(db, refusal) > before + 1, "a second try")
    finally:
        db.admin.sql(f"alter database {db.name} allow_connections true")
    assert {load.await_rest(run)["state"] for run in runs} == {"FINISHED"}
    assert db.sql("select n, run from numbers order by arrival") == list(enumerate(runs, 1))


def test_a_wrong_password_is_tried_only_once(db, cluster, penstock):
    db.login = replace(db.login, password="Wr0ng-pa55word")
    load = TableLoad(cluster, penstock, db, "numbers", rows=1)
    refusal = "password authentication failed"
    before = times_logged(db, refusal)
    assert refusal in load.await_rest(load.start())["error"]
    assert times_logged(db, refusal) == before + 1


def test_a_start_that_redis_refuses_leaves_no_payload(new_cluster, penstock):
    with servers.redis() as redis:
        cluster = new_cluster(redis_url=redis.url)
        load = FileLoad(cluster, penstock, "numbers", rows=0)
        command = ["redis-cli", "-u", redis.url, "config", "set", "maxmemory", "1"]
        assert subprocess.check_output(command, text=True).strip() == "OK"
        with pytest.raises(servers.ApiError, match="OOM"):
            load.start([1])
        assert list(cluster.folder.glob("blobs/payload/*")) == []
