"""Incremental reads deliver each row once. The target has no key, so a repeat would show."""

import pytest

from .jobs import field, file, on_any_one, only, query, section, table

NINE = "2027-01-04 09:00:00"
STAMPED = "id integer primary key, at {timestamp}, v varchar(9)"


@pytest.fixture
def follow(db, job):
    """Makes the tables `a` and `t`, and gives a function that connects them."""
    db.create("a", STAMPED)
    db.create("t", "id integer, v varchar(9) check (v <> 'bad')")

    def connect(source=None, into="t", settings=None, **incremental):
        source = (source or table("a")) | {"incremental": {"field": "at"} | incremental}
        job.connect(section(into, "id", "v"), source=source, **settings or {})

    connect()
    return connect


def ids(db, name="t"):
    return [id for (id,) in db.sql(f"select id from {name} order by id")]


def test_only_new_and_changed_rows_arrive(db, job, follow):
    assert job.run().counters == {}
    db.insert("a", [(n, NINE, "old") for n in range(300)])
    assert job.run(None, "--chunk-bytes", 1000).counters == {"inserted": 300}
    assert job.run().counters.get("inserted", 0) == 0
    db.sql("update a set at = '2027-01-04 10:00:00', v = 'new' where id = 5")
    db.insert("a", [(300, "2027-01-04 10:00:00", "new")])
    job.run()
    job.run()
    assert db.count("t") == 302
    assert db.rows("t where v = 'new'", "id") == [(300,), (5,)]


def test_ties_and_late_commits_arrive_once(db, job, follow):
    expected = []
    for id, at in [(5, NINE), (4, NINE), (3, "2027-01-04 08:56:00"), (2, f"{NINE}.000001")]:
        db.insert("a", [(id, at, "x")])
        job.run()
        expected.insert(0, id)
        assert ids(db) == expected


def test_a_row_that_changes_within_the_same_instant_arrives_again(db, job, follow):
    db.insert("a", [(1, NINE, "old")])
    job.run()
    db.sql("update a set v = 'new'")
    job.run()
    assert db.rows("t") == [(1, "new"), (1, "old")]


def test_look_back_sets_how_late_a_row_may_be(db, job, follow):
    follow(look_back="2h")
    db.insert("a", [(1, NINE, "x")])
    job.run()
    db.insert("a", [(2, "2027-01-04 07:30:00", "x"), (3, "2027-01-04 06:30:00", "x")])
    job.run()
    assert ids(db) == [1, 2]


def test_the_cursor_keeps_every_digit(db, job, penstock, follow):
    follow(look_back="0s")
    db.insert("a", [(1, f"{NINE}.123456", "x")])
    job.run()
    (cursor,) = penstock.json_lines("cursor", "show", "--json")
    assert cursor["connection"] == "test"
    assert "09:00:00.123456" in cursor["high"]
    db.insert("a", [(2, f"{NINE}.123457", "x"), (3, f"{NINE}.123456", "x")])
    job.run()
    assert ids(db) == [1, 2, 3]


def test_a_whole_number_may_be_the_cursor(db, job, follow):
    big = 2**62
    db.create("b", "id integer, at bigint, v varchar(9)", [(1, big + 9, "x")])
    follow(table("b"), look_back="2")
    job.run()
    db.insert("b", [(2, big + 10, "x"), (3, big + 8, "x"), (4, big + 1, "x")])
    job.run()
    job.run()
    assert ids(db) == [1, 2, 3]


def test_identical_rows_of_a_table_without_a_key_each_arrive(db, job, follow):
    db.create("b", "id integer, at {timestamp}, v varchar(9)", [(1, NINE, "x")] * 2)
    follow(table("b"))
    job.run()
    db.insert("b", [(1, NINE, "x")])
    job.run()
    assert ids(db) == [1, 1, 1]


def test_a_query_may_be_incremental(db, job, follow):
    follow(query("select * from a where v = 'x' or v = 'y'"))
    for id in (1, 2):
        db.insert("a", [(id, f"2027-01-0{id} 09:00:00", "x"), (-id, NINE, "other")])
        job.run()
    assert ids(db) == [1, 2]


@only("postgres", "odbc")
def test_a_cursor_with_an_offset_compares_instants(db, job, follow):
    db.create("b", "id integer primary key, at timestamptz, v text", [(1, f"{NINE}+00", "x")])
    follow(table("b"))
    job.run()
    db.insert("b", [(2, "2027-01-04 05:00:00-05", "x")])
    job.run()
    assert ids(db) == [1, 2]


@only("sqlite")
@pytest.mark.parametrize("column", ["timestamp", "text"])
def test_sqlite_times_compare_whatever_their_spelling_or_offset(db, job, penstock, follow, column):
    db.create("b", f"id integer primary key, at {column}, v text")
    follow(table("b"))
    times = ["T09:00:00", " 10:00:00", "T06:00:00-05:00", "T17:00:00+05:00", " 13:00:00Z"]
    for id, time in enumerate(times):
        db.insert("b", [(id, f"2027-01-04{time}", "x")])
        job.run()
        (cursor,) = penstock.json_lines("cursor", "show", "--json")
        assert cursor["high"].startswith(f"2027-01-04T{9 + id:02}:00:00")
    job.run()
    assert ids(db) == [0, 1, 2, 3, 4]


def test_a_limit_takes_the_next_rows_each_time(db, job, follow):
    db.insert("a", [(n, NINE if n < 4 else "2026-01-01 00:00:00", "x") for n in range(5)])
    follow(table("a", limit=2))
    assert [job.run().counters.get("inserted", 0) for _ in range(4)] == [2, 2, 1, 0]
    assert ids(db) == list(range(5))


def test_the_cursor_moves_past_a_rejected_row(db, job, follow):
    db.insert("a", [(1, NINE, "bad"), (2, NINE, "x")])
    job.run(exit=3)
    job.run()
    assert (ids(db), len(job.failures())) == ([2], 1)


def test_an_aborted_run_skips_nothing(db, job, follow):
    db.insert("a", [(1, "2027-01-01 00:00:00", "bad"), (2, NINE, "x")])
    follow(settings={"on_error": "abort"})
    job.run(exit=1)
    db.sql("update a set v = 'x'")
    job.run()
    assert ids(db) == [1, 2]


def test_a_cursor_belongs_to_its_source_and_target(db, job, new_database, follow):
    db.insert("a", [(1, NINE, "x")])
    job.run()
    db.create("u", "id integer, v varchar(9)")
    follow(into="u")
    job.run()
    assert ids(db, "u") == [1]

    far = new_database("far")
    far.create("a", STAMPED, [(2, "2020-01-01 00:00:00", "x")])
    far.create("t", "id integer, v varchar(9)")
    documents = [{"kind": "System", "name": "db"} | far.settings()]
    source = table("a", incremental={"field": "at"})
    connection = {"name": "test", "source": source, "target": {"system": "db"}}
    job.systems()
    job.write("far.yaml", [*documents, connection | {"sections": [section("t", "id", "v")]}])
    job.run(file="far.yaml")
    assert ids(far) == [2]

    follow()
    job.run()
    assert ids(db) == [1]


def test_each_system_has_its_own_cursor(db, job, penstock, new_database, follow):
    far = new_database("far")
    db.insert("a", [(1, NINE, "x")])
    follow(table("a", ["far", "db"]))
    job.run(exit=3)
    far.create("a", STAMPED, [(2, "2020-01-01 00:00:00", "x")])
    job.run()
    far.insert("a", [(3, "2021-01-01 00:00:00", "x")])
    job.run()
    assert ids(db) == [1, 2, 3]
    assert len(penstock.json_lines("cursor", "show", "test", "--json")) == 2


@on_any_one
def test_a_changed_mapping_repeats_nothing(db, job, follow):
    db.insert("a", [(1, NINE, "x")])
    job.run()
    job.connect(section("t", field("id")), source=table("a", incremental={"field": "at"}))
    job.run()
    assert ids(db) == [1]


@on_any_one
def test_reset_reads_everything_again_for_one_connection(db, job, penstock, follow):
    db.insert("a", [(1, NINE, "x")])
    job.run()
    follow(settings={"name": "other", "target": file("out.csv")})
    job.run()
    assert b"other" in penstock("cursor", "show").stdout
    penstock("cursor", "reset", "test")
    assert [c["connection"] for c in penstock.json_lines("cursor", "show", "--json")] == ["other"]
    follow()
    job.run()
    assert ids(db) == [1, 1]


@on_any_one
def test_a_cursor_field_must_exist(job, follow):
    follow(field="nope")
    assert "nope" in job.refused()
