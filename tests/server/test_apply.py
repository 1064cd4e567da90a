"""`apply` and `export`, and the commands that work on the state folder with no server."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from .samples import NUMBERS, SQLITE, connection, sql

EXAMPLES = sorted(path.parent for path in Path(__file__).parents[2].glob("examples/*/*.yaml"))
AWKWARD = [
    *("NO", "yes", "007", "1.50", "1e3", "0x1F", "null", "Null", "~", "true", "", " ", "a ", " a"),
    *("2024-02-29", "a: b", "a #b", "#a", "- a", "!a", "&a", "*a", "[a]", "{env: HOME}", "|", ">"),
    *("%a", "@a", "`a", "'", '"', "\\n", "---", "<<", "?", "é😀", "\t", "a\r\nb", "a\n", "a\n\n"),
    *(" a\n  b\n", "a \nb", "\na", "a\n---\nb", "\x1b", "\x7f", "\x85", "\xa0", "\u2028", "\ufeff"),
]


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes().decode() for path in files}


def catalog(http):
    stored = http.get("/api/connections")["connections"]
    systems = [each["system"] for each in http.get("/api/systems")["systems"]]
    return [(each["connection"], each["folder"]) for each in stored], systems


def assert_round_trip(server, penstock):
    """Exports the catalog, and applies it to the same server and to an empty one."""
    before, revisions = catalog(server.http), server.http.get("/api/connections")
    penstock("export", "exported")
    penstock("apply", "exported")
    assert server.http.get("/api/connections") == revisions

    server.stop()
    shutil.rmtree(penstock.folder / ".penstock")
    server.start()
    penstock("apply", "exported")
    assert catalog(server.http) == before
    penstock("export", "again")
    assert contents(penstock.folder / "again") == contents(penstock.folder / "exported")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_exported_example_gives_its_output(server, penstock, example):
    shutil.copytree(example, penstock.folder / "sub", ignore=shutil.ignore_patterns("out", ".*"))
    penstock("apply", "sub/connection.yaml", "--folder", "sub")
    assert_round_trip(server, penstock)
    if example.name == "messages":
        # A server never runs the sample on its own.
        run = server.http.run((example / "invoice.xml").read_text(), example.name)
        assert run["state"] == "FINISHED"
    else:
        penstock("start", example.name, "--wait", exit=3 if example.name == "rejects" else 0)
    assert contents(penstock.folder / "sub/out") == contents(example / "expected")


def test_awkward_values_survive_an_export(server, penstock):
    fields = [{"to": f"f{n}", "value": value} for n, value in enumerate([*AWKWARD, None])]
    table = {"values": {value: value for value in AWKWARD if value == value.strip()}}
    table |= {"default": None, "exact_case": True}
    fields += [
        {"to": "NO", "from": "n", "picklist": table},
        {"to": "007", "from": "n", "script": "if (true) {\n  'a: b' // #c\n} else {\n\t''\n}\n"},
        {"to": "null", "from": "n", "type": "TEXT", "when": "!empty($src.val)"},
    ]
    settings = {
        "description": "null",
        "source": {"file": {"path": "in.csv", "csv": {"delimiter": "\t", "header": False}}},
        "batch": {"enabled": False},
        "sections": [{"name": "true", "fields": fields}],
    }
    server.http.post("/api/connections", {"connection": connection(**settings)})
    assert_round_trip(server, penstock)
    # Another parser reads the same texts.
    exported = yaml.load(penstock.read("exported/connections/test.yaml"), yaml.BaseLoader)
    assert [f["value"] for f in exported["sections"][0]["fields"][: len(AWKWARD)]] == AWKWARD


def test_database_settings_survive_an_export(server, penstock):
    server.apply(
        SQLITE
        + """
target: {system: db, create_tables: true, checkpoint_table: false}
on_error: continue
concurrency: 2
sections:
  - {name: a, key: [n], missing: delete, fields: [{to: n, from: n}]}
  - {name: b, key: [n], missing: {set: {gone: NO, note: null}}, fields: [{to: n, result: a.n}]}
"""
    )
    assert_round_trip(server, penstock)


def test_a_name_cannot_lead_an_export_out_of_its_folder(server, penstock):
    for name in ("../../up", "a/b", "a_b", ".hidden"):
        reply = server.http.send("POST", "/api/connections", {"connection": connection(name)})
        assert reply.status in (200, 400)
    server.apply()
    assert_round_trip(server, penstock)
    assert {name.split("/")[0] for name in penstock.files()} == {
        *("connection.yaml", "exported", "again")
    }


def test_a_system_changes_only_when_asked(server, http, penstock):
    settings = "target: {system: db, create_tables: true}"
    server.apply(SQLITE + settings)
    assert "--update-systems" not in server.apply(SQLITE + settings).stderr
    moved = SQLITE.replace("db.sqlite", "moved.sqlite") + settings
    assert "--update-systems" in server.apply(moved).stderr
    assert http.get("/api/systems/db")["system"]["sqlite"]["path"] == "db.sqlite"
    penstock("apply", "connection.yaml", "--update-systems")
    assert http.get("/api/systems/db")["system"]["sqlite"]["path"] == "moved.sqlite"


def test_a_connection_may_use_a_system_applied_before(server, penstock):
    penstock.write("system.yaml", SQLITE.removesuffix("---\n"))
    penstock("apply", "system.yaml")
    server.apply("target: {system: db, create_tables: true}", "n\n1\n")
    penstock("start", "test", "--wait")
    assert sql(penstock, "select n from test") == [("1",)]


def test_a_mistake_is_reported_with_its_line(server, http):
    stderr = server.apply("sections:\n  - name: s\n    when: 1 +\n", exit=2).stderr
    assert "connection.yaml:3" in stderr
    assert http.get("/api/connections")["connections"] == []


def test_serve_applies_its_files_at_each_start(serve, penstock):
    penstock.connect(input="n\n1\n")
    server = serve("connection.yaml")
    assert server.http.run()["state"] == "FINISHED"
    server.restart()
    assert server.http.get("/api/connections/test")["revision"] == "1"
    penstock.connect(NUMBERS)
    server.restart()
    assert server.http.get("/api/connections/test")["revision"] == "2"


def test_the_commands_work_with_no_server(penstock):
    penstock.connect(SQLITE + NUMBERS, "n\n1\n")
    penstock("apply", "connection.yaml")
    first = json.loads(penstock("start", "test", "--key", "k", "--json").stdout)
    assert first["state"] == "FINISHED"
    assert penstock.read() == "n\n1\n"
    assert json.loads(penstock("start", "test", "--key", "k", "--json").stdout) == first

    penstock.write("other.csv", "n\n2\nthree\n")
    penstock("start", "test", "--input", "other.csv", exit=3)
    assert penstock.read() == "n\n2\n"
    assert [failure["record"] for failure in penstock.failures()] == [{"n": "three"}]
    penstock("watch", first["id"])
    assert b"1" in penstock("preview", "connection.yaml").stdout

    penstock("secrets", "put", "key", stdin=b"value")
    penstock("secrets", "rotate")
    assert b"key" in penstock("secrets", "list").stdout
    assert b"db" in penstock("systems", "list").stdout
    assert b"in.csv" in penstock("connections", "show", "test").stdout
    penstock("export", "exported")
    assert set(contents(penstock.folder / "exported")) == {"systems.yaml", "connections/test.yaml"}
    penstock("connections", "delete", "test")
    assert penstock.json_lines("connections", "list", "--json") == []
    assert b"DeleteConnection" in penstock("audit").stdout
    assert "--server" in penstock("service", "status", exit=2).stderr


def test_a_server_takes_over_the_state_folder(serve, penstock):
    penstock.connect(input="n\n1\n")
    run = penstock.run().run
    penstock("apply", "connection.yaml")
    owner = ("--owner", "Ada", "--email", "ada@example.com")
    token = penstock("tokens", "create", *owner, "--role", "operator").stdout.decode().strip()
    http, _ = serve().clients(token)
    assert http.run()["started_by"].startswith("Ada")
    assert penstock.runs()[1] == run
