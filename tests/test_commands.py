"""The command line: usage, variables, a run's report, its history, eval and init."""

import json

import pytest

NUMBERS = "sections: [{name: s, fields: [{to: n, from: n, type: integer}]}]"


@pytest.mark.parametrize(
    "command",
    [
        "",
        "rnu",
        "run",
        "run missing.yaml",
        "run connection.yaml --no-such-flag",
        "run connection.yaml --threads 0",
        "check missing.yaml",
        "eval",
        "eval 1+",
        "failures",
        "runs",
    ],
)
def test_bad_usage_exits_with_2_and_writes_nothing(penstock, command):
    penstock.connect(input="n\n1\n")
    outcome = penstock(*command.split(), exit=2)
    assert outcome.stderr
    assert not outcome.stdout
    assert {path.name for path in penstock.folder.iterdir()} == {"connection.yaml", "in.csv"}


def test_variables_stand_for_flags_and_flags_outrank_them(penstock):
    penstock.connect()
    penstock.write("a.csv", "n\na\n")
    penstock.write("b.csv", "n\nb\n")
    penstock.env |= {"PENSTOCK_STATE": "kept", "PENSTOCK_INPUT": "a.csv", "PENSTOCK_JSON": "true"}
    assert json.loads(penstock("run", "connection.yaml").stdout)["state"] == "FINISHED"
    assert penstock.read() == "n\na\n"
    penstock("run", "connection.yaml", "--input", "b.csv")
    assert penstock.read() == "n\nb\n"
    assert len(penstock.runs()) == 2
    assert not (penstock.folder / ".penstock").exists()
    assert penstock("run", "connection.yaml", env={"PENSTOCK_JSON": "false"}).stdout == b""
    penstock("run", "connection.yaml", env={"PENSTOCK_CHUNK_BYTES": "many"}, exit=2)


def test_a_run_reports_to_standard_error(penstock):
    penstock.connect(NUMBERS, "n\n1\ntwo\n3\n")
    outcome = penstock("run", "connection.yaml", exit=3)
    assert outcome.stdout == b""
    lines = [" ".join(line.split()) for line in outcome.stderr.splitlines()]
    assert "section processed inserted updated deleted unchanged merged skipped rejected" in lines
    assert "s 3 2 0 0 0 0 0 1" in lines
    assert "row 2 (line 3)" in outcome.stderr
    assert "penstock failures list" in outcome.stderr


def test_json_has_every_counter(penstock):
    penstock.connect(NUMBERS, "n\n1\ntwo\n3\n")
    run = penstock.run(exit=3).run
    zeros = dict.fromkeys(["updated", "deleted", "unchanged", "merged", "skipped"], "0")
    counters = {"processed": "3", "inserted": "2", "rejected": "1"} | zeros
    assert run["state"] == "FINISHED_WITH_ERRORS"
    assert run["sources"] == [{"system": "", "entity": "", "read": "3"}]
    assert run["sections"] == [{"name": "s", "counters": counters}]


def test_data_cannot_send_escape_codes_to_the_terminal(penstock):
    penstock.connect(NUMBERS, "n\n\x1b[2J\n")
    assert "\x1b" not in penstock.run(exit=3).stderr
    assert b"\x1b" not in penstock("failures", "list").stdout
    assert penstock.failures()[0]["record"] == {"n": "\x1b[2J"}


def test_history_keeps_each_run_with_its_log_and_failures(penstock):
    penstock.connect(NUMBERS, "n\none\ntwo\n")
    first = penstock.run(exit=3).run
    penstock.connect(NUMBERS, "n\nthree\n")
    second = penstock.run(exit=3).run
    penstock.connect("name: other", "")
    third = penstock.run(exit=1).run

    assert penstock.runs() == [third, second, first]
    assert penstock.runs("test", "--limit", 1) == [second]
    table = penstock("runs").stdout.decode().splitlines()
    assert table[1].split()[:3] == [third["id"], "other", "failed"]

    def values(*args):
        return [(failure["run"], failure["record"]["n"]) for failure in penstock.failures(*args)]

    assert values() == [(first["id"], "one"), (first["id"], "two"), (second["id"], "three")]
    assert values(second["id"]) == [(second["id"], "three")]
    assert values("--limit", 1) == [(first["id"], "one")]
    assert values("last") == []

    assert b"the file is empty" in penstock("logs").stdout
    assert b"2 failures" in penstock("logs", first["id"]).stdout
    assert "no-such-run" in penstock("logs", "no-such-run", exit=2).stderr


def test_check_goes_through_every_file(penstock):
    penstock.connect(input="n\n1\n")
    penstock.write("bad.yaml", "nmae: x")
    stderr = penstock("check", "bad.yaml", "connection.yaml", exit=2).stderr
    assert "bad.yaml:1" in stderr
    assert "connection.yaml: valid" in stderr


def test_eval_prints_the_value_apart_from_messages(penstock):
    script = "$ctx.info('hello'); $src.val + $src.fields.get('a b')"
    outcome = penstock("eval", script, "--val", "é", "--field", "a b=x=y")
    assert outcome.stdout.decode() == "éx=y\n"
    assert "hello" in outcome.stderr
    assert penstock("eval", "$src.val").stdout == b"null\n"


def test_eval_suggests_a_method(penstock):
    stderr = penstock("eval", "$src.val.lenght()", "--val", "x", exit=1).stderr
    assert "line 1, column 10" in stderr
    assert "length" in stderr


def test_eval_answers_each_case(penstock):
    cases = [
        {"id": "a", "script": "$src.val + $src.fields.n + $ctx.rowIndex", "val": "x", "row": 4},
        {"id": "b", "script": "$ctx.info('m'); fireEvent('e', {'k': 1}); 1 / 0"},
        {"id": "c", "script": "null"},
    ]
    cases[0]["fields"] = {"n": "y"}
    penstock.write("cases.jsonl", "".join(json.dumps(case) + "\n" for case in cases))
    a, b, c = penstock.json_lines("eval", "--cases", "cases.jsonl")
    assert (a["id"], a["value"]) == ("a", "xy4")
    assert b["error"]
    assert (b["log"], b["events"]) == (["m"], [{"name": "e", "params": {"k": "1"}}])
    assert c["value"] is None


def test_init_writes_a_connection_that_runs(penstock):
    text = 'NO,null,"a, b",Größe: m²,#,!x,{y},007\n1,2,3,4,5,6,7,8\n'
    penstock.write("data/my sample.csv", text)
    penstock("init", "data/my sample.csv")
    penstock("check", "my sample.yaml")
    penstock.run(file="my sample.yaml")
    assert penstock.read("out/my sample.csv") == text


def test_init_takes_an_encoding_and_another_folder(penstock):
    penstock.write("old.csv", "Größe;n\n1;2\n".encode("cp1252"))
    (penstock.folder / "jobs").mkdir()
    penstock("init", "old.csv", "--encoding", "windows-1252", "--output", "jobs/job.yaml")
    penstock.run(file="jobs/job.yaml")
    assert penstock.read("jobs/out/old.csv") == "Größe,n\n1,2\n"


def test_init_overwrites_nothing(penstock):
    penstock.write("in.csv", "n\n1\n")
    penstock.write("in.yaml", "mine")
    assert "--output" in penstock("init", "in.csv", exit=1).stderr
    assert b"{to: n, from: n}" in penstock("init", "in.csv", "--output", "-").stdout
    assert penstock.read("in.yaml") == "mine"
