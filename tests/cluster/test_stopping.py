"""Drains, pauses and cancellations in the middle of a run."""

import pytest

from servers import SERVICES, wait_until

from .loads import SMALL_STEPS, FileLoad, TableLoad, processed


@pytest.fixture
def cluster(new_cluster):
    return new_cluster(*SMALL_STEPS, "--concurrency", 1)  # More cores must not shorten a run.


@pytest.fixture
def table_load(db, cluster, penstock):
    return TableLoad(cluster, penstock, db, "numbers", rows=6000, slow=True)


@pytest.fixture
def file_load(cluster, penstock):
    return FileLoad(cluster, penstock, "numbers", rows=6000, effort=10_000)


@pytest.fixture(params=["table_load", "file_load"])
def load(request):
    return request.getfixturevalue(request.param)


def test_each_service_drains_to_its_replacement(cluster, table_load):
    run = table_load.start_and_get_under_way()
    for service in SERVICES:
        (old,) = cluster.of(service)
        cluster.add(service)
        assert old.terminate() == 0, service
        table_load.await_progress(run)
    table_load.speed_up()
    table_load.check_whole(run)


def test_a_run_outlasts_a_drain_of_the_whole_cluster(cluster, load):
    run = load.start_and_get_under_way()
    for service in ("loader", "extractor", "transformer", "notifier", "scheduler"):
        assert cluster.of(service)[0].terminate() == 0, service
    for replica in cluster.replicas:
        replica.start()
    load.speed_up()
    load.check_whole(run)
    log = cluster.api.items(f"/api/runs/{run}/logs", "entries")
    assert any(entry["message"].startswith("resumed after") for entry in log), log


def test_a_paused_run_keeps_its_turn_and_goes_on_where_it_stopped(load):
    run = load.start_and_get_under_way()
    load.ask("pause", run)
    paused = load.await_rest(run)
    assert paused["state"] == "PAUSED"
    assert 0 < processed(paused) < load.rows
    so_far = load.check_accounts(run, processed(paused))
    if isinstance(load, TableLoad):
        assert load.written(run) == so_far
    else:
        assert load.output not in load.files()

    later = load.start([1])
    assert load.state(later) == "QUEUED"
    load.ask("cancel", later)
    assert load.await_rest(later)["state"] == "CANCELLED"
    assert load.get(run) == paused

    load.speed_up()
    load.ask("resume", run)
    wait_until(lambda: load.state(run) != "PAUSED", "the run to resume")
    load.check_whole(run)


def test_a_cancelled_run_counts_just_what_the_table_keeps(table_load):
    run = table_load.start_and_get_under_way()
    table_load.ask("cancel", run)
    cancelled = table_load.await_rest(run)
    assert cancelled["state"] == "CANCELLED"
    assert 0 < processed(cancelled) < table_load.rows

    table_load.speed_up()
    table_load.check_whole(table_load.start())
    assert table_load.written(run) == table_load.check_accounts(run, processed(cancelled))


@pytest.mark.parametrize("paused_first", [False, True])
def test_a_cancelled_run_leaves_no_file(file_load, paused_first):
    run = file_load.start_and_get_under_way()
    if paused_first:
        file_load.ask("pause", run)
        assert file_load.await_rest(run)["state"] == "PAUSED"
    file_load.ask("cancel", run)
    wait_until(lambda: file_load.state(run) == "CANCELLED", "the cancellation")
    assert file_load.files() == set()


def test_a_stall_is_logged_and_ends_when_the_missing_service_comes(new_cluster, penstock):
    cluster = new_cluster("--stall-millis", 1000, replicas={"transformer": 0})
    load = FileLoad(cluster, penstock, "numbers", rows=3)
    run = load.start()
    load.await_log(run, "no extractor or transformer")
    cluster.add("transformer")
    load.check_whole(run)
