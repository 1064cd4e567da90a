"""Kills, cut-off documents, and failures that are run again."""

import gzip

import pytest

from conftest import DAWDLE
from server.samples import SMALL_STEPS, sql

from .samples import COPY, FORMATS, connect, document, orders, records

PACED = f"""
secrets: {{pace: {{env: PACE}}}}
sections:
  - name: s
    when: |
      {DAWDLE}
      true
""" + COPY.partition("- name: s\n")[2]


@pytest.mark.parametrize(
    ("format", "target"), [*((each, "jsonl") for each in FORMATS), ("json", "xml"), ("xml", "xlsx")]
)
def test_a_killed_run_resumes(penstock, format, target):
    flat = PACED.rpartition("      - to: lines")[0]
    connect(penstock, format, orders(1000), flat if target == "xlsx" else PACED, f"out.{target}")
    process = penstock.start("run", "connection.yaml", *SMALL_STEPS, env={"PACE": "slow"})

    def has_saved():
        runs = penstock.json_lines("runs", "--json", exit=None)
        return runs and int(runs[0]["sources"][0]["read"]) >= 5

    penstock.wait_until(has_saved, process)
    process.kill()
    process.wait()
    assert f"out.{target}" not in penstock.files()

    def written():
        penstock("run", "read.yaml")
        return penstock.read("read.csv")

    ends = f"source: {{file: {{path: out.{target}}}}}, target: {{file: {{path: read.csv}}}}"
    penstock.write("read.yaml", f"{{name: read, {ends}}}")
    assert penstock.run(env={"PACE": "fast"}).counters == {"inserted": 1000}
    assert any("resumed after" in entry["message"] for entry in penstock.log())
    resumed = written()
    penstock.run(env={"PACE": "fast"})
    assert resumed == written()


@pytest.mark.parametrize("format", ["json", "xml", "xlsx"])
def test_a_cut_off_document_publishes_nothing(penstock, format):
    connect(penstock, format, orders(50))
    penstock.write("out.jsonl", "old")
    whole = document(format, orders(50)).rstrip()
    for size in [*range(0, len(whole), len(whole) // 8), len(whole) - 9, len(whole) - 1]:
        penstock.write(f"in.{format}", whole[:size])
        penstock.run("--chunk-bytes", 100, exit=1)
        assert penstock.read("out.jsonl") == "old"
    assert penstock.files() == {"connection.yaml", f"in.{format}", "out.jsonl"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.json", b'[{"a": 1}, {"a": 2}'),
        ("in.json", b'{"a": 1}\n{"a": 2'),
        ("in.xml", b"<r><i><a>1</a></i><i><a>2</a></i>"),
        ("in.xml.gz", gzip.compress(b"<r><i><a>1</a></i></r>", mtime=0)[:-4]),
    ],
    ids=["array", "sequence", "xml", "gzip"],
)
def test_nor_does_one_that_needs_no_survey(penstock, name, content):
    penstock.connect(f"source: {{file: {{path: {name}}}, fields: [{{name: a, path: a}}]}}")
    penstock.write(name, content)
    penstock.run("--chunk-bytes", 1, exit=1)
    assert penstock.files() == {"connection.yaml", name}


def test_a_cut_off_last_line_is_rejected(penstock):
    penstock.connect("source: {file: {path: in.jsonl}}")
    penstock.write("in.jsonl", '{"a": 1}\n{"a": 2')
    assert penstock.run(exit=3).counters == {"inserted": 1, "rejected": 1}


def fail_once(penstock, format):
    given = orders(5)
    given[3]["lines"][-1]["qty"] = "many"
    connect(penstock, format, given)
    assert penstock.run(exit=3).counters == {"inserted": 4, "rejected": 1}
    assert [failure["row"] for failure in penstock.failures()] == [4]
    (penstock.folder / f"in.{format}").unlink()
    return given[3]


def rerun(penstock, *args):
    penstock("rerun", "last", "--failed", *args)
    assert penstock.failures() == []
    (name,) = [name for name in penstock.files() if ".rerun-" in name]
    return records(penstock, name)


@pytest.mark.parametrize("format", FORMATS)
def test_a_failure_keeps_its_children_for_a_corrected_mapping(penstock, format):
    order = fail_once(penstock, format)
    corrected = "script: \"$src.val == 'many' ? 99 : $src.val\", type: integer"
    penstock.write("new.yaml", penstock.read("connection.yaml").replace("type: integer", corrected))
    order["lines"][-1]["qty"] = 99
    assert rerun(penstock, "--connection", "new.yaml") == [order]


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_corrects_a_parent_and_keeps_its_children(penstock, format):
    given = orders(3)
    for order, note in zip(given, ["1", "many", "3"], strict=True):
        order["note"] = note
    given[1]["lines"][0]["sku"] = "bolt"
    connect(penstock, format, given, COPY.replace("from: note", "from: note, type: integer"))
    penstock.run(exit=3)
    penstock("failures", "export", "last", "--output", "fix.csv")
    export = penstock.read("fix.csv")

    penstock.write("fix.csv", export.replace("bolt", "nut"))
    refused = penstock("rerun", "last", "--failed", "--input", "fix.csv", exit=1)
    assert "child rows cannot be corrected" in refused.stderr
    penstock.write("fix.csv", export.replace('"many"', '"2"', 1))
    assert rerun(penstock, "--input", "fix.csv") == [given[1] | {"note": 2}]


def test_a_rerun_keeps_kinds_and_nesting(penstock):
    ends = "source: {file: {path: in.jsonl}, fields: [{name: n, type: integer}]}\n"
    penstock.connect(ends + "target: {file: {path: out.jsonl}}")
    penstock.write("in.jsonl", '{"n": "many", "a": {"b": 1.5}, "c": [true], "d": null}')
    penstock.run(exit=3)
    penstock.write("new.yaml", penstock.read("connection.yaml").replace("integer", "text"))
    wanted = {"n": "many", "a": {"b": 1.5}, "c": [True], "d": None}
    assert rerun(penstock, "--connection", "new.yaml") == [wanted]


def test_a_rerun_leaves_unset_what_the_record_lacked(penstock):
    sql(
        penstock,
        "CREATE TABLE t (id TEXT PRIMARY KEY, n INTEGER, a TEXT, b TEXT)",
        "INSERT INTO t VALUES ('1', 0, 'old', 'old')",
    )
    settings = """{kind: System, name: db, sqlite: {path: db.sqlite}}
---
source: {file: {path: in.jsonl}}
target: {system: db}
sections:
  - name: t
    key: [id]
    fields: [{to: id, from: id}, {to: n, from: n}, {to: a, from: a}, {to: b, from: b}]
"""
    penstock.connect(settings.replace("from: n}", "from: n, type: integer}"))
    penstock.write("in.jsonl", '{"id": "1", "n": "many", "b": null}')
    penstock.run(exit=3)
    penstock.connect(settings.replace("from: n}", "value: 9}"))
    penstock("rerun", "last", "--failed", "--connection", "connection.yaml")
    assert sql(penstock, "SELECT * FROM t") == [("1", 9, "old", None)]
