"""The message source, locally and on a server, and JSON that is read as XML."""

import json

import pytest

from server.samples import SQLITE, sql

from .samples import records, saved, workbook

INVOICES = f"""{SQLITE}
alias: 1042
source:
  message: {{xml: {{rows: /Invoice}}, sample: sample.xml}}
  fields: [{{name: number, path: "@no"}}]
  entities: [{{name: lines, path: Line, fields: [{{name: qty, path: Qty, type: integer}}]}}]
target: {{system: db}}
sections:
  - {{name: invoices, key: [number], fields: [{{to: number, from: number}}]}}
  - name: lines
    entity: lines
    fields: [{{to: invoice, result: invoices.id}}, {{to: qty, from: qty}}]
"""


def invoice(number, *quantities):
    lines = "".join(f"<Line><Qty>{qty}</Qty></Line>" for qty in quantities)
    return f'<Invoice no="{number}">{lines}</Invoice>'


def loaded(penstock):
    return sql(penstock, "SELECT number, qty FROM invoices LEFT JOIN lines ON invoice = id")


@pytest.fixture
def invoices(penstock):
    sql(
        penstock,
        "CREATE TABLE invoices (id INTEGER PRIMARY KEY, number TEXT UNIQUE)",
        "CREATE TABLE lines (invoice INTEGER, qty INTEGER)",
    )
    penstock.write("sample.xml", invoice("sample", 1))
    penstock.connect(INVOICES)


@pytest.fixture
def http(invoices, server):
    server.apply(INVOICES)
    return server.http


def test_a_local_run_reads_the_sample_or_its_input(penstock, invoices):
    penstock.run()
    penstock.write("other.json", '{"Invoice": {"@no": "A", "Line": {"Qty": 2}}}')
    penstock.run("--input", "other.json")
    penstock.run("--input", "-", stdin=invoice("B", 3).encode())
    assert sorted(loaded(penstock)) == [("A", 2), ("B", 3), ("sample", 1)]


def test_no_message_and_no_sample(penstock):
    penstock.connect("source: {message: {}}")
    penstock("check", "connection.yaml")
    assert "--input" in penstock.run(exit=1).stderr


def test_by_name_by_alias_and_over_grpc(penstock, server, http):
    assert http.run(invoice("A", 1, 2))["state"] == "FINISHED"
    as_json = {"Invoice": {"Line": [{"Qty": 3}, {"Qty": 4}], "@no": "B"}}
    assert http.run(as_json, connection="1042")["state"] == "FINISHED"
    server.grpc("StartRun", connection="1042", payload=invoice("C").encode(), wait=True)
    assert sorted(loaded(penstock)) == [("A", 1), ("A", 2), ("B", 3), ("B", 4), ("C", None)]
    http.post("/api/projects/start/1043", invoice("D"), status=404)


def test_a_server_never_runs_the_sample(penstock, http):
    assert http.send("POST", "/api/projects/start/test", wait="true").status == 400
    assert "message" in penstock("start", "test", exit=None).stderr
    assert penstock.runs() == []
    assert loaded(penstock) == []


def test_a_key_holds_for_the_name_and_the_alias(penstock, http):
    headers = {"Idempotency-Key": "once"}
    runs = [http.run(invoice("A", 1), name, headers=headers) for name in ("test", "1042")]
    assert runs[0]["id"] == runs[1]["id"]
    assert loaded(penstock) == [("A", 1)]


def test_an_alias_belongs_to_one_connection(server, http):
    other = "name: other\nalias: 1042\nsource: {message: {}}"
    assert "has this alias" in server.apply(other, exit=2).stderr
    server.apply(INVOICES.replace("1042", "7"))
    http.post("/api/projects/start/1042", invoice("A"), status=404)
    server.apply(other)
    assert http.run({"a": 1}, "1042")["connection"] == "other"


def test_a_broken_message_does_not_stop_the_next(penstock, http):
    for broken in [invoice("A", 1)[:-3], '{"Invoice": {"@no": "A"}', "hello"]:
        assert http.run(broken)["state"] == "FAILED"
    assert http.run(invoice("B", 2))["state"] == "FINISHED"
    assert loaded(penstock) == [("B", 2)]


def test_a_failed_message_is_run_again(penstock, server, http):
    run = http.run(invoice("A", "many"))
    assert run["state"] == "FINISHED_WITH_ERRORS"
    server.apply(INVOICES.replace(", type: integer", "").replace("from: qty", "value: 9"))
    penstock("rerun", run["id"], "--failed", "--latest")
    assert loaded(penstock) == [("A", 9)]


def test_acknowledged_messages_survive_a_kill(penstock, server, http):
    runs = [http.start(invoice(n, n)) for n in range(20)]
    server.restart(9)
    assert {server.http.watch(run)["state"] for run in runs} == {"FINISHED"}
    assert sql(penstock, "SELECT qty FROM lines ORDER BY rowid") == [(n,) for n in range(20)]


def test_other_formats(penstock, server):
    for settings, body in [
        ("{}", '{"a": "é"}'),
        ("{json: {rows: data}}", '{"data": [{"a": "é"}]}'),
        ("{csv: {}, encoding: windows-1252}", b"a\n\xe9\n"),
        ("{xlsx: {}}", saved(workbook([["a"], ["é"]]))),
    ]:
        server.apply(f"source: {{message: {settings}}}")
        penstock.write("out.csv", "old")
        assert server.http.run(body)["state"] == "FINISHED"
        assert penstock.read() == "a\né\n"


def convert(penstock, text, paths, root="", exit=0):
    source = {
        "message": {"xml": {"rows": "/*", "root": root, "namespaces": {"p": "urn:p"}}},
        "fields": [{"name": f"f{n}", "path": path} for n, path in enumerate(paths)],
    }
    penstock.connect(f"source: {json.dumps(source)}\ntarget: {{file: {{path: out.jsonl}}}}")
    return penstock.run("--input", "-", stdin=text.encode(), exit=exit)


@pytest.mark.parametrize(
    ("members", "wanted"),
    [
        ('"a": {"#text": "x", "@b": true}', {"a": "x", "a/@b": "true"}),
        ('"a": [1, 2], "a": 3, "b": []', {"a": ["1", "2", "3"], "b": None}),
        ('"a": [[1], [2, 3]]', {"a[2]/a": ["2", "3"]}),
        ('"a": null, "b": {}', {"a": "", "b": ""}),
        ('"unit price": 1, "3d": 2', {"unit_x0020_price": "1", "_x0033_d": "2"}),
        ('"q:a": 1, "@xmlns:q": "urn:p", "other:b": 2', {"p:a": "1", "b": "2"}),
        ('"a": 7.250, "b": 2e2', {"a": "7.250", "b": "2e2"}),
        ('"a": "2025-06-01T10:00:00.500+02:00"', {"a": "2025-06-01T10:00:00.500+02:00"}),
        (r'"a": "<&>\r\n"', {"a": "<&>\r\n", "name()": "body"}),
    ],
)
def test_json_as_xml(penstock, members, wanted):
    convert(penstock, f"{{{members}}}", wanted, root="body")
    assert list(records(penstock)[0].values()) == list(wanted.values())


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"a": 1, "b": 2}', "root: NAME"),
        ('[{"a": 1}]', "only a JSON object"),
        ('{"a": {"b": 1}', "JSON"),
        ("{a: 1}", "JSON"),
        (r'{"a": "\u0002"}', "control character"),
        ('{"!DOCTYPE": {"@name": "a"}, "a": 1}', "DOCTYPE"),
    ],
)
def test_json_that_cannot_be_xml(penstock, text, reason):
    assert reason in convert(penstock, text, ["."], exit=1).stderr
