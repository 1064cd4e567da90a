"""Correct and run again: rerun, the export of failures, discard and retention."""

from .jobs import as_csv, field, file, from_csv, lines, on_any_one, optional, section, table

CHECKED = "k varchar(9) primary key, n integer check (n > 0)"
KEYLESS = "k varchar(9), n integer check (n > 0)"
PLAIN = section("t", "k", "n", key="k")
FIXED_N = field("n", script="$src.val.replace('-', '')")
FIXED = section("t", "k", FIXED_N, key="k")


def test_failures_run_again_without_the_source(db, job, penstock, scale):
    db.create("t", KEYLESS)
    job.connect(section("t", "k", "n"))
    first = job.run(scale.csv("k,n", "a#,1", "b#,-2", "c#,0"), exit=3).run
    (penstock.folder / "in.csv").unlink()
    job.connect(section("t", "k", FIXED_N))
    second = job.rerun_failed(run=first["id"], exit=3)
    assert second.run["rerun_of"] == first["id"]
    assert second.counters == scale.counts(inserted=1, rejected=1)
    assert db.rows("t") == scale.rows(("a#", 1), ("b#", 2))
    assert job.failed("k") == scale.rows(("c#",))
    assert {failure["run"] for failure in job.failures()} == {second.run["id"]}
    job.rerun_failed(run=first["id"], exit=None)
    assert db.count("t") == 2 * scale.copies


def test_a_rerun_uses_the_stored_connection_once_the_target_is_mended(db, job, penstock):
    db.create("t", "k varchar(9) primary key, n integer unique", [("x", 1)])
    job.connect(PLAIN)
    job.run(lines("k,n", "a,1"), exit=3)
    (penstock.folder / "connection.yaml").unlink()
    db.sql("delete from t")
    job.rerun("--failed")
    assert (db.rows("t"), job.failures()) == ([("a", 1)], [])


def test_a_whole_rerun_reads_the_source_again(db, job):
    db.create("t", CHECKED)
    job.connect(PLAIN)
    first = job.run(lines("k,n", "a,1", "b,2")).run
    db.sql("delete from t where k = 'b'")
    outcome = job.rerun()
    assert outcome.counters == {"inserted": 1, "unchanged": 1}
    assert outcome.run["rerun_of"] == first["id"]


def test_a_databases_failures_keep_nulls_and_bytes(db, job):
    rows = [("a", -1, None, b"\0\xff"), ("b", -2, "", None)]
    db.create("a", "k varchar(9), n integer, v text, b {binary}", rows)
    db.create("t", CHECKED + ", v text, b {binary}")
    job.connect(section("t", "k", "n", "v", "b", key="k"), source=table("a"))
    job.run(exit=3)
    db.sql("drop table a")
    job.connect(section("t", "k", FIXED_N, "v", "b", key="k"), source=table("a"))
    job.rerun_failed()
    assert db.rows("t") == [("a", 1, None, b"\0\xff"), ("b", 2, "", None)]


def test_a_rerun_never_undoes_a_later_run(db, job, scale):
    db.create("t", CHECKED, scale.rows(("c#", 9)))
    job.connect(PLAIN)
    first = job.run(scale.csv("k,n", "a#,-1", "b#,-1", "c#,-1"), exit=3).run
    job.run(scale.csv("k,n", "a#,7", "c#,9"))
    job.connect(FIXED)
    assert job.rerun_failed(run=first["id"]).counters == scale.counts(inserted=1, skipped=2)
    assert db.rows("t") == scale.rows(("a#", 7), ("b#", 1), ("c#", 9))
    assert job.failures() == []


def test_a_rerun_undoes_earlier_rows_of_its_run_but_not_later_ones(db, job, scale):
    db.create("t", CHECKED)
    job.connect(section("t", "k", field("n", type="integer"), key="k"))
    job.run(scale.csv("k,n", "a#,1x", "a#,7", "b#,7", "b#,1x"), exit=3)
    job.connect(section("t", "k", field("n", script="$src.val.replace('x', '')"), key="k"))
    assert job.rerun_failed().counters == scale.counts(updated=1, skipped=1)
    assert db.rows("t") == scale.rows(("a#", 7), ("b#", 1))


def test_a_write_of_other_columns_leaves_a_failure_open(db, job, scale):
    db.create("t", CHECKED + ", v varchar(9)")
    job.connect(PLAIN)
    first = job.run(scale.csv("k,n", "a#,-1"), exit=3).run
    job.connect(section("t", "k", "v", key="k"))
    job.run(scale.csv("k,v", "a#,later"))
    job.connect(FIXED)
    assert job.rerun_failed(run=first["id"], exit=3).counters == scale.counts(rejected=1)
    assert db.rows("t") == scale.rows(("a#", None, "later"))
    assert job.failed("k") == scale.rows(("a#",))


@on_any_one
def test_a_write_that_left_the_column_unset_leaves_a_failure_open(db, job):
    db.create("t", CHECKED + ", v varchar(9)")
    job.connect(section("t", "k", optional("n"), optional("v"), key="k"))
    first = job.run(lines("k,n,v", "a,-1,"), exit=3).run
    job.run(lines("k,n,v", "a,,later"))
    job.connect(section("t", "k", optional("n") | FIXED_N, optional("v"), key="k"))
    job.rerun_failed(run=first["id"], exit=None)
    assert job.failed("k") == [("a",)]


@on_any_one
def test_a_rerun_does_not_bring_back_a_row_that_a_later_run_deleted(db, job):
    db.create("t", CHECKED, [("a", 9)])
    job.connect(PLAIN)
    first = job.run(lines("k,n", "a,-1"), exit=3).run
    job.connect(section("t", "k", key="k", action="delete"))
    job.run(lines("k", "a"))
    job.connect(FIXED)
    job.rerun_failed(run=first["id"], exit=None)
    assert db.rows("t") == []


def test_a_rerun_does_not_bring_back_a_row_that_a_later_mirror_lacks(db, job, scale):
    db.create("t", CHECKED, scale.rows(("b#", 9)))
    job.connect(PLAIN | {"missing": "delete"})
    first = job.run(scale.csv("k,n", "a#,1", "b#,-2"), exit=3).run
    job.run(scale.csv("k,n", "a#,1"))
    job.connect(FIXED | {"missing": "delete"})
    assert job.rerun_failed(run=first["id"], exit=3).counters == scale.counts(rejected=1)
    assert db.rows("t") == scale.rows(("a#", 1))
    assert all("later run" in failure["reason"] for failure in job.failures())


def test_a_key_in_another_case_supersedes_too(db, job):
    db.create("t", "k {nocase} primary key, n integer check (n > 0)")
    job.connect(PLAIN)
    first = job.run(lines("k,n", "a,-1"), exit=3).run
    job.run(lines("k,n", "A,7"))
    job.connect(FIXED)
    job.rerun_failed(run=first["id"])
    assert db.rows("t", "n") == [(7,)]


@on_any_one
def test_of_two_failures_with_one_key_the_newer_wins_in_either_order(db, job):
    db.create("t", CHECKED)
    for key, order in (("a", 1), ("b", -1)):
        job.connect(PLAIN)
        runs = [job.run(lines("k,n", f"{key},{n}"), exit=3).run["id"] for n in (-1, -2)]
        job.connect(FIXED)
        for run in runs[::order]:
            job.rerun_failed(run=run)
    assert db.rows("t") == [("a", 2), ("b", 2)]


def test_a_rerun_repeats_only_the_sections_that_failed(db, job, scale):
    db.create("parents", "id {serial}, k varchar(9) check (k not like '-%')")
    db.create("t", "parent integer, n integer check (n > 0)")
    parent = {"to": "parent", "result": "parents.id"}
    job.connect(section("parents", "k"), section("t", parent, "n"))
    job.run(scale.csv("k,n", "a#,-1", "-b#,2"), exit=3)
    fixed_k = field("k", script=FIXED_N["script"])
    job.connect(section("parents", fixed_k), section("t", parent, FIXED_N))
    job.rerun_failed()
    assert db.rows("parents left join t on id = parent", "k, n") == scale.rows(("a#", 1), ("b#", 2))
    assert job.failures() == []


@on_any_one
def test_a_row_that_continue_wrote_is_completed_only_if_it_has_a_key(db, job):
    db.create("t", CHECKED)
    db.create("keyless", KEYLESS)
    strict, fixed = field("n", type="integer"), field("n", script="'1'")
    job.connect(
        section("t", "k", strict, key="k"), section("keyless", "k", strict), on_error="continue"
    )
    job.run(lines("k,n", "a,one"), exit=3)
    job.connect(
        section("t", "k", fixed, key="k"), section("keyless", "k", fixed), on_error="continue"
    )
    job.rerun_failed(exit=None)
    assert (db.rows("t"), db.rows("keyless")) == ([("a", 1)], [("a", None)])
    assert [failure["section"] for failure in job.failures()] == ["keyless"]


@on_any_one
def test_a_rerun_of_failures_mirrors_nothing(db, job):
    db.create("t", CHECKED)
    job.connect(PLAIN | {"missing": "delete"})
    job.run(lines("k,n", "a,1", "b,-2"), exit=3)
    job.connect(FIXED | {"missing": "delete"})
    job.rerun_failed()
    assert db.rows("t") == [("a", 1), ("b", 2)]


@on_any_one
def test_a_rerun_that_fails_as_a_whole_keeps_the_failures(db, job):
    db.create("t", CHECKED)
    job.connect(PLAIN)
    first = job.run(lines("k,n", "a,-1"), exit=3).run
    job.connect(FIXED | {"object": "absent"})
    assert job.rerun_failed(exit=None).exit in (1, 2)
    assert job.failed("k") == [("a",)]
    job.connect(FIXED)
    assert job.rerun_failed(run=first["id"]).counters == {"inserted": 1}


@on_any_one
def test_a_file_target_gets_a_sibling_file(job, penstock):
    job.connect(section("s", field("n", type="integer")), target=file("out.csv"))
    job.run(lines("n", "1", "two"), exit=3)
    job.connect(section("s", "n"), target=file("out.csv"))
    run = job.rerun_failed().run
    assert job.output() == [("1",)]
    assert job.output(f"out.rerun-{run['id']}.csv") == [("two",)]


def export(penstock):
    text = penstock("failures", "export", "last").stdout.decode()
    assert text.startswith("\ufeff")
    return from_csv(text[1:])


@on_any_one
def test_an_export_has_every_column_and_runs_no_formula(db, job, penstock):
    db.create("t", CHECKED)
    job.connect(PLAIN)
    notes = ["=1+1", "+a", "-a", "@a", "\t=a", 'two\n"lines"']
    records = [("k", "n", "note"), ("ok", 1, ""), *((i, 0, n) for i, n in enumerate(notes))]
    run = job.run(as_csv(records), exit=3).run
    header, *rows = export(penstock)
    assert header == ("k", "n", "note", "penstock_run", "penstock_row", "penstock_reason")
    assert [row[2] for row in rows] == [*(f"'{note}" for note in notes[:-1]), notes[-1]]
    assert rows[0][:5] == ("0", "0", "'=1+1", run["id"], "2")
    assert "n > 0" in rows[0][5]
    penstock("failures", "export", "last", "--output", "failed.csv")
    assert from_csv(penstock.read("failed.csv")[1:]) == [header, *rows]


def correct_export(db, job, penstock):
    db.create("t", KEYLESS)
    job.connect(section("t"))
    job.run(lines("k,n", "a,1", "=b,0", "'=c,0", "d,0"), exit=3)
    header, *rows = export(penstock)
    corrected = [(k, 2, *rest) for k, _, *rest in rows if k != "d"]
    penstock.write("fixed.csv", "\ufeff" + as_csv([header, *corrected]))


def test_a_rerun_takes_the_corrected_export(db, job, penstock):
    correct_export(db, job, penstock)
    job.rerun("--failed", "--input", "fixed.csv", exit=None)
    assert set(db.rows("t")) == {("a", 1), ("=b", 2), ("'=c", 2)}
    assert job.failed("k") == [("d",)]


def test_rows_left_out_of_the_export_are_not_run(db, job, penstock):
    db.create("t", "k varchar(9) primary key, n integer unique", [("x", 1), ("y", 2)])
    job.connect(PLAIN)
    first = job.run(lines("k,n", "a,1", "b,2"), exit=3).run["id"]
    penstock.write("fixed.csv", as_csv(export(penstock)[:2]))
    db.sql("delete from t")
    assert job.rerun("--failed", "--input", "fixed.csv").counters == {"inserted": 1}
    assert db.rows("t") == [("a", 1)]
    assert [(each["run"], each["record"]["k"]) for each in job.failures()] == [(first, "b")]
    job.rerun("--failed", run=first)
    assert (db.rows("t"), job.failures()) == ([("a", 1), ("b", 2)], [])


@on_any_one
def test_a_run_takes_the_corrected_export_once(db, job, penstock):
    correct_export(db, job, penstock)
    for _ in range(2):
        job.run(None, "--input", "fixed.csv", exit=None)
        assert sorted(db.rows("t")) == [("'=c", 2), ("=b", 2), ("a", 1)]
    assert job.failed("k") == [("d",)]


@on_any_one
def test_a_malformed_row_stays_until_it_is_corrected(db, job, penstock):
    db.create("t", CHECKED)
    job.connect(PLAIN)
    job.run(lines("k,n", "a,1,stray"), exit=3)
    job.rerun_failed(exit=None)
    (failure,) = job.failures()
    text = penstock("failures", "export", failure["run"]).stdout.decode()
    assert "stray" in text
    header, row = from_csv(text[1:])
    penstock.write("fixed.csv", as_csv([header, ("a", 1, *row[2:])]))
    job.rerun("--failed", "--input", "fixed.csv", run=failure["run"])
    assert (db.rows("t"), job.failures()) == ([("a", 1)], [])


@on_any_one
def test_discard_drops_one_failure_or_a_runs(db, job, penstock):
    db.create("t", CHECKED)
    job.connect(PLAIN)
    first = job.run(lines("k,n", "a,-1", "b,-1"), exit=3).run
    job.run(lines("k,n", "c,-1", "d,-1"), exit=3)
    penstock("failures", "discard", first["id"], "--row", 2)
    assert job.failed("k") == [("a",), ("c",), ("d",)]
    penstock("failures", "discard", "last")
    assert job.failed("k") == [("a",)]
    job.connect(FIXED)
    job.rerun_failed(run=first["id"])
    assert db.rows("t") == [("a", 1)]


@on_any_one
def test_retention_never_drops_an_open_failure(db, job, penstock):
    db.create("t", CHECKED)
    job.connect(PLAIN)
    failed = job.run(lines("k,n", "a,-1"), exit=3).run["id"]
    clean = job.run(lines("k,n", "b,1")).run["id"]

    def kept():
        return {run["id"] for run in penstock.runs()} & {failed, clean}

    assert kept() == {failed, clean}
    job.run(None, "--keep-days", 0)
    assert kept() == {failed}
    penstock("logs", clean, exit=2)
    job.connect(FIXED)
    assert job.rerun_failed(run=failed).counters == {"inserted": 1}
    job.run(None, "--keep-days", 0)
    assert kept() == set()


@on_any_one
def test_an_unknown_run_is_bad_usage(db, job, penstock):
    db.create("t", CHECKED)
    job.connect(PLAIN)
    job.run(lines("k,n", "a,1"))
    for command in (["rerun"], ["failures", "export"], ["failures", "discard"]):
        assert "no-such-run" in penstock(*command, "no-such-run", exit=2).stderr
