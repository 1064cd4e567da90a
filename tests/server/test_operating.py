"""What an operator sees and sets: health, metrics, logs and the Control service."""

import json
import shutil
from datetime import datetime

import pytest

from servers import wait_until

from .process import FREE_PORTS
from .samples import NUMBERS, numbers

SERVICES = ["scheduler", "extractor", "transformer", "loader", "notifier"]


def test_health_and_metrics_need_no_token(server):
    anyone, _ = server.clients(None)
    for path in ("/healthz", "/readyz", "/metrics"):
        assert anyone.send("GET", path).status == 200


def test_metrics_count_the_work(server, http):
    server.apply(NUMBERS)
    http.run(numbers(5))
    http.run("n\n6\nseven\n")
    http.run("other\n1\n")
    wait_until(lambda: http.metric("penstock_runs_total", connection="test") == 3)

    for state in ("finished", "finished_with_errors", "failed"):
        assert http.metric("penstock_runs_total", state=state) == 1
    assert http.metric("penstock_records_total", connection="test", outcome="inserted") == 6
    assert http.metric("penstock_records_total", connection="test", outcome="rejected") == 1
    assert http.metric("penstock_records_total") == 7
    assert http.metric("penstock_run_seconds_count") == 3
    assert http.metric("penstock_last_success_timestamp_seconds", connection="test") > 1.7e9
    assert http.metric("penstock_api_calls_total", method="StartRun", code="OK") == 3
    assert http.metric("penstock_target_calls_total") > 0
    for stage in ("extractor", "transformer", "loader"):
        for name in ("chunks_total", "bytes_total", "stage_seconds_count"):
            assert http.metric(f"penstock_{name}", stage=stage) > 0, (name, stage)
    wait_until(lambda: http.metric("penstock_backlog") == 0)
    assert all(family.documentation for family in http.metrics())


def test_callers_cannot_multiply_labels(server, http):
    server.apply()

    def series_after(number):
        http.run("n\n1\n")
        for path in ("runs/", "connections/", ""):
            http.get(f"/api/{path}x{number}", status=404)
        http.post(f"/api/projects/start/x{number}", status=404)
        wait_until(lambda: http.metric("penstock_runs_total") == number)
        return {(s.name, str(s.labels)) for family in http.metrics() for s in family.samples}

    assert series_after(1) == series_after(2)


def test_logs_are_json_and_name_the_run(server, http):
    name = 'a "b" \\ é'
    server.apply(f"name: {json.dumps(name)}", "")
    run = http.post("/api/runs", {"connection": name, "wait": True})["id"]
    wait_until(lambda: http.metric("penstock_runs_total", connection=name) == 1)
    server.stop()
    for line in server.log():
        assert datetime.fromisoformat(line["time"]).tzinfo
        assert line["level"] in ("info", "warning", "error")
        assert line["service"]
    assert any("empty" in str(line) for line in server.log() if line.get("run") == run)


def test_the_log_level_can_be_changed(server, http, penstock):
    server.apply(input="n\n1\n")
    penstock("service", "log-level", "error")
    assert http.get("/api/status")["log_level"] == "error"
    quiet = http.run()["id"]
    server.stop()
    assert quiet not in server.log_file.read_text()
    server.start()
    assert server.http.get("/api/status")["log_level"] == "info"
    server.http.post("/api/log-level", {"level": "loud"}, status=400)


def test_concurrency_can_be_changed(server, http, penstock):
    (status,) = penstock.json_lines("service", "status", "--json")
    assert sorted(service["name"] for service in status["services"]) == sorted(SERVICES)
    assert status["version"] == penstock("--version").stdout.decode().strip()
    server.apply(input=numbers(10))
    for count in (7, 1):
        penstock("service", "concurrency", count, "--service", "transformer")
        services = {each["name"]: each for each in http.get("/api/status")["services"]}
        assert services["transformer"]["concurrency"] == count
        assert http.run()["state"] == "FINISHED"
    for count, service in [(0, "loader"), (1025, "loader"), (1, "lodger")]:
        http.post("/api/concurrency", {"concurrency": count, "service": service}, status=400)


def test_a_drained_server_is_alive_but_not_ready(http, penstock):
    penstock("service", "drain")
    assert http.get("/api/status")["draining"]
    assert http.send("GET", "/readyz").status == 503
    assert http.send("GET", "/healthz").status == 200


@pytest.mark.parametrize(("flag", "other"), [("--listen", "--grpc"), ("--grpc", "--listen")])
def test_a_port_in_use_stops_the_start(server, penstock, flag, other):
    taken = server.addresses["http" if flag == "--listen" else "grpc"]
    flags = (flag, taken, other, "127.0.0.1:0", "--state", "second")
    assert taken in penstock("serve", *flags, exit=1).stderr


def test_an_invalid_file_stops_the_start(penstock):
    penstock.connect("nmae: x")
    assert "connection.yaml:1" in penstock("serve", *FREE_PORTS, "connection.yaml", exit=2).stderr


def test_a_copy_of_the_state_folder_is_a_backup(server, penstock):
    server.apply(input="n\n1\n")
    run = server.http.run()["id"]
    server.stop()
    shutil.copytree(penstock.folder / ".penstock", penstock.folder / "copy")
    assert [each["id"] for each in penstock.runs("--state", "copy")] == [run]
