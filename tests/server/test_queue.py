"""Runs under way: their queue, watching, pausing and cancelling, and a server that restarts."""

import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from conftest import counters_of
from servers import wait_until

from .samples import (
    PACED,
    ROWS,
    SMALL_STEPS,
    SQLITE,
    cancel,
    numbers,
    pause,
    records_read,
    sql,
    wait_for_checkpoint,
)
from .stubs import api, services

TO_TABLE = SQLITE + "target: {system: db}\n"
ENDLESS = numbers(100_000)


@pytest.fixture
def server(serve, penstock):
    penstock.write("pace", "slow")
    penstock.write("out.csv", "old")
    sql(penstock, "create table s (n integer)")
    server = serve(*SMALL_STEPS)
    server.apply(PACED, numbers(ROWS))
    return server


def table(penstock):
    return [n for (n,) in sql(penstock, "select n from s order by rowid")]


def test_runs_take_turns_in_the_order_of_their_starts(server, http, penstock):
    server.apply(TO_TABLE + PACED)
    first = wait_for_checkpoint(http, http.start(ENDLESS))
    later = [http.start(f"n\n{-n}\n") for n in range(1, 21)]
    assert {http.state(run) for run in later} == {"QUEUED"}
    cancel(http, later.pop(4))
    cancel(http, first)
    assert {http.watch(run)["state"] for run in later} == {"FINISHED"}
    kept = records_read(http.get(f"/api/runs/{first}"))
    assert table(penstock) == [*range(1, kept + 1), *(-n for n in range(1, 21) if n != 5)]


def test_another_connection_does_not_wait(server, http):
    endless = wait_for_checkpoint(http, http.start(ENDLESS))
    server.apply("name: other\ntarget: {file: {path: other.csv}}")
    assert http.run(numbers(1), connection="other")["state"] == "FINISHED"
    assert http.state(endless) == "RUNNING"


def test_concurrency_lets_so_many_run_at_once(server, http):
    server.apply("concurrency: 2" + PACED)
    first, second, third = (http.start(ENDLESS) for _ in range(3))
    wait_for_checkpoint(http, first)
    wait_for_checkpoint(http, second)
    assert [http.state(run) for run in (first, second, third)] == ["RUNNING", "RUNNING", "QUEUED"]
    cancel(http, second)
    wait_for_checkpoint(http, third)
    assert http.state(first) == "RUNNING"


@pytest.mark.parametrize("concurrency", [1, 8])
def test_many_small_runs_each_write_once(server, http, penstock, concurrency):
    penstock.write("pace", "fast")
    server.apply(f"{TO_TABLE}concurrency: {concurrency}{PACED}")
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda n: http.run(f"n\n{n}\n"), range(60)))
    assert [counters_of(run) for run in runs] == [{"s": {"inserted": 1}}] * 60
    assert sorted(table(penstock)) == list(range(60))


def test_a_queued_run_keeps_the_revision_of_its_start(server, http, penstock):
    first = http.start(ENDLESS)
    second = http.start("n\n01\n")
    server.apply()
    cancel(http, first)
    assert http.watch(second)["revision"] == "1"
    assert penstock.read() == "n\n1\n"


def test_watching_shows_progress_until_the_end(server, http):
    run = http.start(numbers(200))
    seen = server.grpc("WatchRun", run=run)
    rows = [each.progress.rows for each in seen[:-1]]
    assert rows == sorted(rows)
    assert any(0 < count < 200 for count in rows)
    assert seen[-1].sections[0].counters.inserted == 200


@pytest.mark.parametrize("target", ["", TO_TABLE], ids=["file", "table"])
def test_a_paused_run_keeps_its_turn_and_resumes(server, http, penstock, target):
    server.apply(target + PACED)
    run = wait_for_checkpoint(http, http.start())
    penstock("pause", run)
    paused = http.watch(run)
    assert paused["state"] == "PAUSED"
    assert 0 < records_read(paused) < ROWS
    assert penstock.read() == "old"
    waiting = http.start()
    server.restart()
    http = server.http
    assert (http.state(run), http.state(waiting)) == ("PAUSED", "QUEUED")
    cancel(http, waiting)

    penstock.write("pace", "fast")
    penstock("resume", run)
    assert counters_of(http.watch(run)) == {"s": {"inserted": ROWS}}
    assert f"resumed after {records_read(paused)} records" in penstock("logs", run).stdout.decode()
    if target:
        assert table(penstock) == list(range(1, ROWS + 1))
    else:
        assert penstock.read() == numbers(ROWS)


def test_a_queued_run_pauses_when_its_turn_comes(server, http, penstock):
    first, second = http.start(ENDLESS), http.start("n\n1\n")
    http.post(f"/api/runs/{second}/pause")
    cancel(http, first)
    assert http.watch(second)["state"] == "PAUSED"
    assert penstock.read() == "old"
    http.post(f"/api/runs/{second}/resume")
    assert http.watch(second)["state"] == "FINISHED"


def test_a_run_does_not_resume_on_a_changed_source(http, penstock):
    run = wait_for_checkpoint(http, http.start())
    pause(http, run)
    penstock.write("in.csv", numbers(ROWS + 1))
    http.post(f"/api/runs/{run}/resume")
    ended = http.watch(run)
    assert ended["state"] == "FAILED"
    assert "changed" in ended["error"]
    assert penstock.read() == "old"


@pytest.mark.parametrize("paused", [False, True], ids=["running", "paused"])
def test_a_cancelled_run_leaves_no_file(http, penstock, paused):
    before = penstock.files()
    run = wait_for_checkpoint(http, http.start(ENDLESS))
    if paused:
        pause(http, run)
    penstock("cancel", run)
    ended = http.watch(run)
    assert ended["state"] == "CANCELLED"
    assert "inserted" not in counters_of(ended)["s"]
    assert penstock.read() == "old"
    wait_until(lambda: penstock.files() == before)
    penstock("watch", run, exit=1)


def test_a_cancel_does_not_wait_for_a_busy_loader(server, http, penstock):
    paused = wait_for_checkpoint(http, http.start(ENDLESS))
    pause(http, paused)
    penstock("service", "concurrency", 1, "--service", "loader")
    server.apply("name: other\ntarget: {file: {path: other.csv}}" + PACED)
    busy = wait_for_checkpoint(http, http.start(ENDLESS, connection="other"))
    cancel(http, paused)
    assert http.state(busy) == "RUNNING"
    cancel(http, busy)


def test_a_run_that_failed_half_way_can_be_resumed(server, http, penstock):
    server.apply(TO_TABLE + PACED)
    run = wait_for_checkpoint(http, http.start())
    pause(http, run)
    sql(penstock, "alter table s rename to gone")
    penstock("resume", run, "--wait", exit=1)
    sql(penstock, "alter table gone rename to s")
    assert run in http.run()["error"]
    penstock.write("pace", "fast")
    penstock("resume", run, "--wait")
    assert table(penstock) == list(range(1, ROWS + 1))


def test_an_ended_run_cannot_be_controlled(server, http):
    run = http.run("n\n1\n")["id"]
    for method in ("PauseRun", "ResumeRun", "CancelRun"):
        assert server.grpc.code(method, run=run) == "ABORTED"
    assert http.state(run) == "FINISHED"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=lambda how: how.name)
@pytest.mark.parametrize("target", ["", TO_TABLE], ids=["file", "table"])
def test_runs_survive_a_restart(server, penstock, target, how):
    server.apply(target + PACED)
    before = penstock.files()
    run = wait_for_checkpoint(server.http, server.http.start(numbers(ROWS)))
    queued = [server.http.start(f"n\n{ROWS + n}\n") for n in range(1, 4)] if target else []
    server.stop(how)
    assert penstock.read() == "old"
    penstock.write("pace", "fast")
    server.start()

    assert counters_of(server.http.watch(run)) == {"s": {"inserted": ROWS}}
    assert b"resumed after" in penstock("logs", run).stdout
    assert all(server.http.watch(each)["state"] == "FINISHED" for each in queued)
    if target:
        assert table(penstock) == list(range(1, ROWS + 4))
    else:
        assert penstock.read() == numbers(ROWS)
        assert penstock.files() == before


def test_a_cancellation_survives_a_kill(server):
    run = wait_for_checkpoint(server.http, server.http.start(ENDLESS))
    server.http.post(f"/api/runs/{run}/cancel")
    server.restart(signal.SIGKILL)
    assert server.http.watch(run)["state"] == "CANCELLED"


def test_a_watcher_is_told_that_the_server_has_gone(server, http):
    request = api.WatchRunRequest(run=http.start(ENDLESS))
    metadata = [("authorization", f"Bearer {server.token}")]
    changes = services.RunsStub(server.channel).WatchRun(request, metadata=metadata)
    next(changes)
    server.stop()
    with pytest.raises(grpc.RpcError) as broken:
        list(changes)
    assert broken.value.code() == grpc.StatusCode.UNAVAILABLE
