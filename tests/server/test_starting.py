"""Starting runs: payloads, idempotency keys, and reruns with their failures and cursors."""

import base64
import gzip
import json
import signal
import socketserver
from concurrent.futures import ThreadPoolExecutor

import pytest

from conftest import counters_of
from servers import HOST

from .samples import NUMBERS, SQLITE, connection, numbers, sql


def test_a_start_is_answered_before_the_run_and_can_be_followed(server, http, penstock):
    server.apply(NUMBERS, numbers(3))
    run = http.watch(http.start())
    assert (run["state"], run["connection"], run["revision"]) == ("FINISHED", "test", "1")
    assert counters_of(run) == {"s": {"inserted": 3}}
    assert penstock.read() == numbers(3)
    assert http.get("/api/runs/last")["id"] == run["id"]
    assert [each["id"] for each in penstock.runs("test")] == [run["id"]]
    assert b"3 records read" in penstock("logs", run["id"]).stdout


@pytest.mark.parametrize(("input", "exit"), [("n\n1\n", 0), ("n\none\n", 3), ("", 1)])
def test_waiting_exits_as_a_run_does(server, penstock, input, exit):
    server.apply(NUMBERS, input)
    outcome = penstock("start", "test", "--wait", "--json", exit=exit)
    assert json.loads(outcome.stdout)["id"] in outcome.stderr
    run = penstock("start", "test").stdout.decode().strip()
    assert run in penstock("watch", run, exit=exit).stderr


def test_an_unknown_name_is_refused(server, http, penstock):
    server.apply()
    assert "tset" in penstock("start", "tset", exit=2).stderr
    assert http.post("/api/projects/start/tset", status=404)["code"] == "NOT_FOUND"
    for verb, path in [("GET", ""), ("GET", "/watch"), ("GET", "/logs"), ("POST", "/cancel")]:
        http.call(verb, f"/api/runs/absent{path}", status=404)
    http.get("/api/runs/last", status=404)


def test_a_payload_replaces_the_source(server, http, penstock):
    server.apply(NUMBERS, numbers(1))
    http.run("n\n2\n")
    assert penstock.read() == "n\n2\n"
    payload = base64.b64encode(b"n\n3\n").decode()
    http.post("/api/runs", {"connection": "test", "payload": payload, "wait": True})
    assert penstock.read() == "n\n3\n"
    penstock("start", "test", "--input", "-", "--wait", stdin=b"n\n4\n")
    assert penstock.read() == "n\n4\n"
    http.run()
    assert penstock.read() == numbers(1)


def test_an_empty_input_does_not_stand_for_the_source(server, penstock):
    server.apply(NUMBERS, numbers(1))
    penstock.write("empty.csv", "")
    assert "empty" in penstock("start", "test", "--input", "empty.csv", "--wait", exit=1).stderr


def test_the_name_of_a_payload_gives_its_format(server, http, penstock):
    server.apply()
    http.run(gzip.compress(b"a\tb\n1,5\t2\n"), payload_name="day.tsv.gz")
    assert penstock.read() == 'a,b\n"1,5",2\n'
    penstock.write("day.csv.gz", gzip.compress(b"n\n1\n"))
    penstock("start", "test", "--input", "day.csv.gz", "--wait")
    assert penstock.read() == "n\n1\n"


def test_a_payload_may_exceed_the_usual_grpc_limit(server, penstock):
    server.apply()
    text = numbers(1_000_000)
    penstock.write("big.csv", text)
    penstock("start", "test", "--input", "big.csv", "--wait")
    assert penstock.read() == text


def test_a_payload_needs_a_file_source(server, http):
    server.apply(SQLITE + "source: {system: db, sql: {table: t}}")
    assert "file" in http.post("/api/projects/start/test", "n\n1\n", status=400)["error"]


def test_a_repeated_key_gives_the_same_run(server, http, penstock):
    server.apply()
    run = http.run("n\n1\n", headers={"Idempotency-Key": "k"})["id"]
    assert http.start("n\n2\n", idempotency_key="k") == run
    assert server.grpc("StartRun", connection="test", idempotency_key="k").id == run
    server.restart()
    assert penstock("start", "test", "--key", "k").stdout.decode().strip() == run
    assert len(penstock.runs()) == 1
    assert penstock.read() == "n\n1\n"


def test_a_key_belongs_to_one_connection(server, http):
    server.apply(input="n\n1\n")
    server.apply("name: other")
    assert http.start(idempotency_key="k") != http.start(connection="other", idempotency_key="k")


def test_rival_starts_with_one_key_share_a_run(server, http, penstock):
    server.apply()
    with ThreadPoolExecutor(8) as pool:
        runs = set(pool.map(lambda _: http.start("n\n1\n", idempotency_key="k"), range(16)))
    (run,) = runs
    assert http.watch(run)["state"] == "FINISHED"
    assert len(penstock.runs()) == 1


def test_a_rerun_keeps_the_revision_and_the_payload(server, http, penstock):
    server.apply()
    first = http.run("n\n01\n")
    server.apply(NUMBERS)
    again = json.loads(penstock("rerun", first["id"], "--json").stdout)
    assert (again["rerun_of"], again["revision"]) == (first["id"], "1")
    assert penstock.read() == "n\n01\n"
    latest = json.loads(penstock("rerun", first["id"], "--latest", "--json").stdout)
    assert latest["revision"] == "2"
    assert penstock.read() == "n\n1\n"
    assert "--latest" in penstock("rerun", "last", "--connection", "connection.yaml", exit=2).stderr


@pytest.fixture
def with_failures(server, http, penstock):
    sql(penstock, "create table s (n integer)")
    server.apply(SQLITE + "target: {system: db}\n" + NUMBERS)
    return http.run("n\n1\ntwo\n=3\n")["id"]


def test_failures_keep_their_records(with_failures, http, penstock):
    failures = penstock.failures(with_failures)
    assert [(each["row"], each["line"], each["record"]) for each in failures] == [
        (2, 3, {"n": "two"}),
        (3, 4, {"n": "=3"}),
    ]
    penstock("failures", "discard", with_failures, "--row", 2)
    assert [each["row"] for each in penstock.failures()] == [3]
    assert http.delete(f"/api/runs/{with_failures}/failures") == {"count": "1"}
    assert penstock.failures() == []


def test_corrected_failures_run_again(with_failures, penstock):
    penstock("failures", "export", with_failures, "--output", "fix.csv")
    export = penstock.read("fix.csv")
    assert "'=3" in export
    penstock.write("fix.csv", export.replace("'=3", "3").replace("two", "2"))
    penstock("rerun", with_failures, "--failed", "--input", "fix.csv")
    assert sql(penstock, "select n from s") == [(1,), (2,), (3,)]
    assert penstock.failures() == []


def test_failures_run_again_under_a_corrected_mapping(with_failures, server, penstock):
    mapping = NUMBERS.replace("type:", "picklist: {values: {two: 2, =3: 3}}, type:")
    server.apply(SQLITE + "target: {system: db}\n" + mapping)
    penstock("rerun", with_failures, "--failed", exit=3)
    penstock("rerun", "last", "--failed", "--latest")
    assert sql(penstock, "select n from s") == [(1,), (2,), (3,)]
    assert penstock.failures() == []


@pytest.mark.parametrize("ending", ["kill", "cancel", "kill and cancel"])
def test_a_rerun_whose_file_is_published_finishes(server, penstock, ending):
    # So many that closing them takes a while after the file has appeared.
    text = "n\n" + "".join(f"x{n}\n" for n in range(20_000))
    server.apply(NUMBERS)
    first = server.http.run(text)["id"]
    server.apply(NUMBERS.replace(", type: integer", ""))
    request = {"only_failures": True, "latest_revision": True}
    run = server.http.post(f"/api/runs/{first}/rerun", request)["id"]
    output = penstock.folder / f"out.rerun-{run}.csv"
    penstock.wait_until(output.exists, server.process)
    if "kill" in ending:
        server.stop(signal.SIGKILL)
    if "cancel" in ending:
        penstock("cancel", run, exit=None)
    if "kill" in ending:
        server.start()
    assert counters_of(server.http.watch(run)) == {"s": {"inserted": 20_000}}
    assert server.http.state(run) == "FINISHED"
    assert output.read_text().splitlines() == text.splitlines()
    assert penstock.failures() == []


def test_a_large_export_arrives_whole(server, penstock):
    server.apply(NUMBERS)
    run = server.http.run("n\n" + f"{'x' * 1000}\n" * 6000)["id"]
    pieces = server.grpc("ExportFailures", run=run)
    assert sum(piece.records for piece in pieces) == 6000
    text = penstock("failures", "export", run).stdout.decode()
    assert text == "".join(piece.text for piece in pieces)
    assert len(text.splitlines()) == 6001


def test_a_cursor_moves_and_can_be_reset(server, http, penstock):
    sql(penstock, "create table t (id integer primary key)", "insert into t values (1), (2)")
    server.apply(SQLITE + "source: {system: db, sql: {table: t}, incremental: {field: id}}")
    http.run()
    sql(penstock, "insert into t values (3)")
    http.run()
    assert penstock.read() == "id\n3\n"
    (cursor,) = penstock.json_lines("cursor", "show", "--json")
    assert (cursor["connection"], cursor["high"]) == ("test", "3")
    penstock("cursor", "reset", "test")
    http.run()
    assert penstock.read() == "id\n1\n2\n3\n"


@pytest.fixture
def aborted(server, http, penstock):
    """A run that inserted two rows without a key and then failed, and so blocks the next."""
    sql(penstock, "create table s (n integer)")
    server.apply(SQLITE + "target: {system: db}\non_error: abort\n" + NUMBERS, "n\n1\n2\nx\n")
    failed = http.run()
    assert failed["state"] == "FAILED"
    penstock.write("in.csv", numbers(3))
    assert failed["id"] in http.run()["error"]
    return failed


def test_a_payload_is_not_blocked(aborted, http):
    assert http.run("n\n9\n")["state"] == "FINISHED"


def test_an_aborted_run_cannot_be_resumed(aborted, http):
    http.post(f"/api/runs/{aborted['id']}/resume", status=409)
    assert http.get(f"/api/runs/{aborted['id']}") == aborted


@pytest.mark.parametrize("how", ["cancel", "restart"])
def test_an_aborted_run_can_be_given_up(aborted, penstock, how):
    if how == "cancel":
        penstock("cancel", aborted["id"])
    penstock("start", "test", "--wait", *["--restart"] * (how == "restart"))
    assert sql(penstock, "select n from s") == [(1,), (2,), (1,), (2,), (3,)]


def test_a_failed_run_keeps_its_payload_until_it_is_cancelled(serve, penstock):
    server = serve("--keep-days", 0)
    server.apply(NUMBERS)
    failed = server.http.run("m\n1\n")
    assert failed["state"] == "FAILED"
    server.http.run("n\n1\n")

    def kept():
        server.stop()
        penstock.run("--input", penstock.write("in.csv", "n\n1\n"), "--keep-days", 0)
        server.start()
        return [run["id"] for run in penstock.runs()[1:]]

    assert kept() == [failed["id"]]
    assert [path.name for path in penstock.folder.glob(".penstock/**/payload/*")] == [failed["id"]]
    penstock("cancel", failed["id"])
    assert kept() == []
    assert list(penstock.folder.glob(".penstock/**/payload/*")) == []


def test_a_run_tries_an_unreachable_database_several_times(server, http):
    calls = []

    class HangUp(socketserver.BaseRequestHandler):
        def handle(self):
            calls.append(self.client_address)

    with socketserver.TCPServer((HOST, 0), HangUp) as database, ThreadPoolExecutor() as pool:
        pool.submit(database.serve_forever)
        try:
            url = f"postgresql://{HOST}:{database.server_address[1]}/db?sslmode=disable"
            system = {"name": "db", "postgres": {"url": {"plain": url}}}
            http.post("/api/systems", {"system": system})
            http.post("/api/connections", {"connection": connection(target={"system": "db"})})
            calls.clear()
            run = http.run("n\n1\n")
        finally:
            database.shutdown()
    assert run["state"] == "FAILED"
    assert "connection" in run["error"]
    assert len(calls) > 3
