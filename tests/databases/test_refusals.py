"""A row that the database refuses is one failure; a fault of the whole job is one error."""

from dataclasses import replace
from urllib.parse import quote

import pytest

from .jobs import field, file, lines, on_servers, only, optional, section, table

CHECKED = "k varchar(9) primary key, n integer, constraint n_is_positive check (n > 0)"
MANY = lines("k,n", *(f"k{n},1" for n in range(300)))


@pytest.mark.parametrize("key", [None, "k"], ids=["insert", "upsert"])
def test_a_refused_batch_is_narrowed_down_to_the_guilty_rows(db, job, key):
    guilty = [1, 2, 150, 299, 300]
    db.create("t", CHECKED)
    job.connect(section("t", "k", "n", key=key))
    records = [f"k{row},{-row if row in guilty else row}" for row in range(1, 301)]
    assert job.run(lines("k,n", *records), exit=3).counters == {"inserted": 295, "rejected": 5}
    assert db.count("t") == 295
    failures = job.failures()
    assert [failure["row"] for failure in failures] == guilty
    assert failures[2]["record"] == {"k": "k150", "n": "-150"}
    assert all("n_is_positive" in failure["reason"] for failure in failures)


def test_every_row_may_be_refused(db, job, scale):
    db.create("t", CHECKED)
    job.connect(section("t", "k", "n", key="k"))
    assert job.run(scale.csv("k,n", "a#,0", "b#,0"), exit=3).counters == scale.counts(rejected=2)


def test_a_refused_merge_is_tried_row_by_row(db, job, scale):
    db.create("t", "k varchar(9) primary key, v varchar(9), n integer check (n > 0)")
    job.connect(section("t", "k", optional("v"), optional("n"), key="k"))
    job.run(scale.csv("k,v,n", "a#,first,1", "a#,second,", "a#,third,-1"), exit=3)
    assert db.rows("t") == scale.rows(("a#", "second", 1))
    assert job.failed("v") == scale.rows(("third",))


def test_the_rows_of_a_refused_merge_keep_their_places(db, job, scale):
    before = scale.rows(("a#", "p#"), ("b#", "q#"))
    db.create("t", "k varchar(9) primary key, u varchar(9) unique", before)
    job.connect(section("t", "k", "u", key="k"))
    job.run(scale.csv("k,u", "b#,q#", "a#,r#", "b#,p#"))
    assert db.rows("t") == scale.rows(("a#", "r#"), ("b#", "p#"))


def test_a_repeat_of_a_refused_row_is_refused_too(db, job):
    db.create("t", CHECKED)
    job.connect(section("t", "k", "n", key="k"), batch={"rows": 2})
    outcome = job.run(lines("k,n", "a,0", "b,1", "a,0", "c,1"), exit=3)
    assert outcome.counters == {"inserted": 2, "rejected": 2}


def test_a_foreign_key_refuses_inserts_and_deletes(db, job, scale):
    db.create("parents", "k varchar(9) primary key", scale.rows(("x#",), ("y#",)))
    db.create("t", "k varchar(9), foreign key (k) references parents (k)")
    job.connect(section("t", "k"))
    assert job.run(scale.csv("k", "x#", "z#"), exit=3).counters == scale.counts(
        inserted=1, rejected=1
    )
    job.connect(section("parents", "k", key="k", action="delete"))
    job.run(scale.csv("k", "x#", "y#"), exit=3)
    assert db.rows("parents") == scale.rows(("x#",))


def test_a_row_cannot_refer_to_one_that_comes_later(db, job, scale):
    db.create("t", "k varchar(9) primary key, up varchar(9), foreign key (up) references t (k)")
    job.connect(section("t", "k", optional("up")))
    job.run(scale.csv("k,up", "a#,b#", "b#,c#", "c#,c#", "d#,c#"), exit=3)
    assert db.rows("t", "k") == scale.rows(("c#",), ("d#",))


@only("postgres")
def test_a_deferred_constraint_refuses_only_its_row(db, job, scale):
    db.create("t", "k text unique deferrable initially deferred")
    job.connect(section("t", "k"))
    outcome = job.run(scale.csv("k", "a#", "a#", "b#"), exit=3)
    assert outcome.counters == scale.counts(inserted=2, rejected=1)


@only("sqlite", "postgres", "odbc")
def test_a_deferred_foreign_key_refuses_only_its_row(db, job, scale):
    db.create("parents", "k text primary key", scale.rows(("x#",), ("z#",)))
    db.create("t", "k text references parents (k) deferrable initially deferred")
    job.connect(section("t", "k"))
    job.run(scale.csv("k", "x#", "y#", "z#"), exit=3)
    assert db.rows("t") == scale.rows(("x#",), ("z#",))
    assert job.failed("k") == scale.rows(("y#",))


@only("postgres", "odbc")
def test_a_row_security_policy_refuses_only_its_row(db, job, scale):
    db.create("t", CHECKED)
    db.sql("alter table t enable row level security")
    db.sql("create policy lucky on t using (true) with check (n <> 13)")
    db.limit_user("select, insert, update", "t")
    job.connect(section("t", "k", "n", key="k"), target={"system": "db", "checkpoint_table": False})
    job.run(scale.csv("k,n", "a#,1", "b#,13", "c#,2"), exit=3)
    assert db.rows("t") == scale.rows(("a#", 1), ("c#", 2))
    assert job.failed("k") == scale.rows(("b#",))


@only("sqlite")
def test_a_trigger_that_rolls_back_fails_the_run_in_its_own_words(db, job, scale):
    db.create("t", CHECKED)
    refuse = "select raise(rollback, 'unlucky')"
    db.sql(f"create trigger act before insert on t when new.n = 13 begin {refuse}; end")
    job.connect(section("t", "k", "n"))
    assert "unlucky" in job.refused(input=scale.csv("k,n", "a#,1", "b#,13", "c#,1"))
    assert db.rows("t") == []


def test_a_trigger_refuses_in_its_own_words(db, job, scale):
    db.create("t", CHECKED)
    trigger = "create trigger act before insert on t for each row"
    if db.kind == "sqlite":
        db.sql(f"{trigger} when new.n = 13 begin select raise(abort, 'unlucky'); end")
    elif db.kind == "mysql":
        refuse = "signal sqlstate '45000' set message_text = 'unlucky'"
        db.sql(f"{trigger} if new.n = 13 then {refuse}; end if")
    else:
        db.trigger("before insert", "t", "if new.n = 13 then raise 'unlucky'; end if; return new;")
    job.connect(section("t", "k", "n"))
    job.run(scale.csv("k,n", "a#,1", "b#,13"), exit=3)
    assert db.rows("t") == scale.rows(("a#", 1))
    assert "unlucky" in job.failures()[0]["reason"]


def test_continue_leaves_the_failing_field_unset(db, job, scale):
    db.create("t", CHECKED, scale.rows(("a#", 5)))
    job.connect(section("t", "k", field("n", type="integer"), key="k"), on_error="continue")
    outcome = job.run(scale.csv("k,n", "a#,many", "b#,many", "c#,1"), exit=3)
    assert "rejected" not in outcome.counters
    assert db.rows("t") == scale.rows(("a#", 5), ("b#", None), ("c#", 1))
    assert job.failed("k") == scale.rows(("a#",), ("b#",))


@pytest.mark.parametrize("bad", ["-1", "many"], ids=["refused", "unmapped"])
@pytest.mark.parametrize("before", [1, 200])
def test_abort_keeps_exactly_the_rows_before_the_error(db, job, bad, before):
    db.create("first", "k varchar(9)")
    db.create("t", CHECKED)
    job.connect(
        section("first", "k"), section("t", "k", field("n", type="integer")), on_error="abort"
    )
    records = [f"k{row},{bad if row == before else 1}" for row in range(before * 2 + 1)]
    outcome = job.run(lines("k,n", *records), exit=1)
    assert outcome.run["state"] == "FAILED"
    assert db.rows("t", "k") == sorted((f"k{row}",) for row in range(before))
    assert db.count("first") in (before, before + 1)
    assert outcome.sections["first"]["inserted"] == db.count("first")
    assert outcome.sections["t"]["inserted"] == before


def test_a_missing_table_or_column_is_one_error_before_any_row_is_written(db, job):
    db.create("t", CHECKED)
    job.connect(section("t", "k"), section("absent", "k"))
    assert "absent" in job.refused(input=MANY)
    job.connect(section("t", "k", field("nope", "n")))
    assert "nope" in job.refused()
    assert db.count("t") == 0


def test_an_unreachable_database_is_one_error(db, job):
    db.make_unreachable()
    job.connect(section("t", "k"))
    assert "absent" in job.refused(input=MANY)


def test_a_broken_trigger_is_one_error(db, job):
    db.create("t", CHECKED)
    db.log_updates("t", "k")
    db.insert("t", [(f"k{n}", 2) for n in range(300)])
    db.sql("drop table updates")
    job.connect(section("t", "k", "n", key="k"))
    assert "updates" in job.refused(input=MANY)


@on_servers
def test_a_missing_right_is_one_error(db, job):
    db.create("t", CHECKED)
    db.limit_user("select", "t")
    job.connect(section("t", "k", "n", key="k"), target={"system": "db", "checkpoint_table": False})
    assert "denied" in job.refused(input=MANY)


@on_servers
def test_a_user_who_may_not_create_tables_can_do_without_checkpoints(db, job):
    db.create("t", CHECKED)
    db.limit_user("select, insert, update", "t")
    job.connect(section("t", "k", "n", key="k"))
    assert "checkpoint_table" in job.refused(input=MANY)
    target = {"system": "db", "checkpoint_table": False}
    job.connect(section("t", "k", "n"), target=target)
    assert "key" in job.run(exit=2).stderr
    job.connect(section("t", "k", "n", key="k"), target=target)
    assert job.run().counters == {"inserted": 300}
    assert db.tables() == {"t"}


def assert_not_revealed(password, penstock, *outcomes):
    texts = [path.read_bytes() for path in penstock.folder.glob(".penstock/**/*") if path.is_file()]
    commands = [("runs",), ("logs",), ("failures", "list"), ("cursor", "show")]
    outcomes += tuple(penstock(*command, "--json", exit=None) for command in commands)
    texts += [outcome.stdout + outcome.stderr.encode() for outcome in outcomes]
    for form in (password, quote(password, safe="")):
        assert not any(form.encode() in text for text in texts)


def give_url_as_text(job, url, **connection):
    system = {"kind": "System", "name": "db", job.databases[0].kind: {"url": url}}
    defaults = {"name": "test", "source": file("in.csv"), "target": {"system": "db"}}
    job.write("connection.yaml", [system, defaults | connection])


@on_servers
def test_a_wrong_password_is_one_error_that_does_not_show_it(db, job, penstock):
    db.login = replace(db.login, password="Wr0ng-pa55word")
    job.connect(section("t", "k"))
    message = job.refused(input=MANY)
    assert "password" in message
    assert_not_revealed(db.login.password, penstock, job.run(exit=1))


@on_servers
def test_a_malformed_url_does_not_show_its_password(db, job, penstock):
    password = "pa55%zz-word"
    url = db.url.replace(db.login.password, password)
    give_url_as_text(job, url.replace("PostgreSQL Unicode", "No Such Driver"))
    outcome = job.run(MANY, exit=None)
    assert outcome.exit in (1, 2)
    assert_not_revealed(
        password, penstock, outcome, penstock("check", "connection.yaml", exit=None)
    )


@on_servers
@pytest.mark.parametrize("place", ["env", "file", "text"])
def test_a_password_is_never_shown_or_stored(db, job, penstock, place):
    db.create("a", "k varchar(9) primary key, n integer", [("a", 1), ("b", -1)])
    db.create("t", CHECKED)
    penstock.env["URL"] = db.url
    penstock.write("url.txt", db.url + "\n")
    url = {"env": {"env": "URL"}, "file": {"file": "url.txt"}, "text": db.url}[place]
    source = table("a", incremental={"field": "n"})
    give_url_as_text(job, url, source=source, sections=[section("t")])
    outcomes = [job.run(exit=3), penstock("discover", "connection.yaml")]
    outcomes.append(job.rerun("--failed", exit=None))
    if place == "text":
        assert "--connection" in outcomes[-1].stderr
        outcomes.append(job.rerun_failed(run=outcomes[0].run["id"], exit=None))
    assert outcomes[-1].exit == 3
    assert_not_revealed(db.login.password, penstock, *outcomes)
