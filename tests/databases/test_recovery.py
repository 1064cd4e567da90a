"""Kills, lost sessions, deadlocks and frozen owners. Inserts have no key, so a repeat shows."""

import os
import random
import shutil
import signal
import time

import pytest

from .jobs import SMALL_STEPS, file, lines, on_servers, only, paced, query, section, table

ROWS = 600
NUMBERS = lines("n", *range(1, ROWS + 1))


def assert_each_once(db, rows=ROWS):
    found = db.sql("select count(*), count(distinct n), min(n), max(n) from t")
    assert found == [(rows, rows, 1, rows)]


def inserted(run):
    return int(run["sections"][0]["counters"]["inserted"])


def under_way(db, job, penstock):
    """A slow run that has committed some rows."""
    before = db.count("t")
    process = job.start(*SMALL_STEPS, slowly=True)
    penstock.wait_until(lambda: db.count("t") > before, process)
    assert db.count("t") < ROWS, "it committed nothing before the end"
    return process


def kill(process):
    process.kill()
    assert process.wait() == -signal.SIGKILL, process.communicate()


def insert_through_kills(db, job, penstock, rows, kills, steps):
    chance = random.Random(rows)
    tail = 1000  # These rows are slow, so that every kill comes before the end.
    db.create("t", "n integer, note varchar(40)")
    db.sql("create index by_n on t (n)")
    job.connect(section("t", paced("n", after=rows - tail), "note"))
    penstock.write("in.csv", lines("n,note", *(f"{n},note {n}" for n in range(1, rows + 1))))
    progress = "select coalesce(max(n), 0) from t"
    for goal in sorted(chance.randrange(rows - tail) for _ in range(kills)):
        process = job.start(*steps, slowly=True)
        if chance.random() < 0.8:  # The other kills land in the start and the recovery.
            penstock.wait_until(lambda goal=goal: db.value(progress) >= goal, process)
        time.sleep(chance.uniform(0, 0.025))
        kill(process)
    assert job.run(None, *steps).counters == {"inserted": rows}
    assert_each_once(db, rows)


def test_kills_at_random_moments_leave_every_row_once(db, job, penstock):
    steps = ("--chunk-bytes", 2000, "--checkpoint-millis", 2)
    insert_through_kills(db, job, penstock, rows=20_000, kills=6, steps=steps)


@pytest.mark.long
def test_fifty_kills_leave_each_of_a_million_rows_once(db, job, penstock):
    steps = ("--chunk-bytes", 8000, "--checkpoint-millis", 5)
    insert_through_kills(db, job, penstock, rows=1_000_000, kills=50, steps=steps)


def test_failures_and_counters_survive_kills(db, job, penstock):
    db.create("t", "n integer check (n % 10 <> 0)")
    job.connect(section("t", paced("n")))
    penstock.write("in.csv", NUMBERS)
    for _ in range(2):
        kill(under_way(db, job, penstock))
    assert job.run(exit=3).counters == {"inserted": ROWS * 0.9, "rejected": ROWS * 0.1}
    assert [failure["row"] for failure in job.failures()] == list(range(10, ROWS + 1, 10))
    assert db.count("t") == ROWS * 0.9


@pytest.mark.parametrize("key", ["n", "label, n"])
def test_a_table_resumes_after_its_last_key(db, job, penstock, new_database, key):
    rows = [("aB"[n % 2], n) for n in range(1, ROWS + 1)]
    new_database("far").create("a", "label {nocase}, n integer, primary key (" + key + ")", rows)
    db.create("t", "n integer")
    job.connect(section("t", paced("n")), source=table("a", "far"))
    kill(under_way(db, job, penstock))
    assert job.run().counters == {"inserted": ROWS}
    assert_each_once(db)


@pytest.mark.parametrize(
    "source",
    [query("select n from a", "far"), table("a", "far", incremental={"field": "n"})],
    ids=["query", "incremental"],
)
@on_servers
def test_a_source_without_positions_loads_in_one_transaction(
    db, job, penstock, new_database, source
):
    new_database("far").create("a", "n integer primary key", [(n + 1,) for n in range(ROWS)])
    db.create("t", "n integer unique")
    job.connect(section("t", "n"), source=source)
    with db.transaction() as other:
        other.insert("t", [(ROWS,)])
        process = job.start("--chunk-bytes", 256, "--checkpoint-millis", 0)
        penstock.wait_until(db.someone_waits, process)
        kill(process)
    assert db.count("t") == 0
    assert job.run().counters == {"inserted": ROWS}


def test_parallel_parts_resume(db, job, penstock):
    db.create("t", "n integer")
    for part in (1, 2, 3):
        penstock.write(f"in-{part}.csv", lines("n", *range(part, ROWS + 1, 3)))
    job.connect(section("t", paced("n")), source=file("in-*.csv"), parallel=3)
    kill(under_way(db, job, penstock))
    assert job.run().counters == {"inserted": ROWS}
    assert_each_once(db)


def test_the_targets_checkpoint_outranks_the_state_folder(db, job, penstock):
    db.create("t", "n integer")
    job.connect(section("t", paced("n")))
    penstock.write("in.csv", NUMBERS)
    kill(under_way(db, job, penstock))
    shutil.copytree(penstock.folder / ".penstock", penstock.folder / "older")
    kill(under_way(db, job, penstock))
    outcome = job.run(None, "--state", "older", exit=None)
    if "taken over" in outcome.stderr:  # The target has already seen an owner of that epoch.
        outcome = job.run(None, "--state", "older")
    assert outcome.counters == {"inserted": ROWS}
    assert_each_once(db)


def test_a_changed_source_after_committed_inserts_needs_restart(db, job, penstock):
    db.create("t", "n integer")
    job.connect(section("t", paced("n")))
    penstock.write("in.csv", NUMBERS)
    kill(under_way(db, job, penstock))
    assert "--restart" in job.run(lines("n", -1), exit=1).stderr
    assert job.run(None, "--restart").counters == {"inserted": 1}


def test_a_failed_run_that_inserted_rows_is_not_silently_repeated(db, job):
    db.create("t", "n integer unique", [(ROWS // 2,)])
    db.create("copies", "n integer")
    job.connect(section("t", "n"), section("copies", "n"), on_error="abort")
    job.run(NUMBERS, exit=1)
    db.sql(f"delete from t where n = {ROWS // 2}")
    again = job.run(exit=None)
    assert again.exit == 0 or "--restart" in again.stderr
    assert db.count("copies") == db.value("select count(distinct n) from copies")


@on_servers
@pytest.mark.parametrize("checkpoint_millis", [0, 600_000])
def test_a_lost_session_is_retried(db, job, penstock, checkpoint_millis):
    db.create("t", "n integer unique")
    job.connect(section("t", "n"))
    penstock.write("in.csv", NUMBERS)
    with db.transaction() as other:
        other.insert("t", [(ROWS // 2,)])
        process = job.start("--chunk-bytes", 256, "--checkpoint-millis", checkpoint_millis)
        penstock.wait_until(db.someone_waits, process)
        db.end_sessions()
    assert inserted(job.finish(process)) == ROWS
    assert_each_once(db)


@on_servers
def test_a_sources_lost_session_is_retried(db, job, penstock, new_database):
    far, rows = new_database("far"), 3000
    far.create("a", "n integer primary key", [(n + 1,) for n in range(rows)])
    far.sql("alter table a add filler text")
    far.sql("update a set filler = repeat('x', 8000)")  # More than the sockets can buffer.
    db.create("t", "n integer unique, size integer")
    size = {"to": "size", "from": "filler", "script": "size($src.val)"}
    job.connect(section("t", "n", size), source=table("a", "far"))
    with db.transaction() as other:
        other.insert("t", [(50, 0)])
        process = job.start("--chunk-bytes", 100_000)
        penstock.wait_until(db.someone_waits, process)
        far.end_sessions()
    assert inserted(job.finish(process)) == rows
    assert_each_once(db, rows)


@only("postgres", "odbc")
@pytest.mark.parametrize("error", ["deadlock_detected", "serialization_failure"])
def test_a_transaction_that_the_server_gives_up_is_retried(db, job, error):
    db.create("t", "n integer")
    db.sql("create sequence attempts")
    fail = f"if nextval('attempts') < 3 then raise {error}; end if;"
    db.trigger("before insert", "t", f"if new.n = {ROWS // 2} then {fail} end if; return new;")
    job.connect(section("t", "n"))
    assert job.run(NUMBERS, "--chunk-bytes", 256).counters == {"inserted": ROWS}
    assert_each_once(db)


@only("mysql")
def test_the_victim_of_a_deadlock_is_retried(db, job, penstock):
    db.create("t", "n integer unique")
    db.create("ballast", "n integer")
    job.connect(section("t", "n"))
    penstock.write("in.csv", NUMBERS)
    with db.transaction() as other:
        # InnoDB rolls back the smaller transaction.
        other.sql("insert into ballast select seq from seq_1_to_20000")
        other.insert("t", [(ROWS,)])
        process = job.start("--chunk-bytes", 256, "--checkpoint-millis", 600_000)
        penstock.wait_until(db.someone_waits, process)
        other.insert("t", [(ROWS - 1,)])
    assert inserted(job.finish(process)) == ROWS
    assert_each_once(db)


@only("sqlite")
def test_a_locked_file_is_waited_for(db, job, penstock):
    db.create("t", "n integer")
    job.connect(section("t", "n"))
    penstock.write("in.csv", NUMBERS)
    with db.transaction() as other:
        other.insert("t", [(0,)])
        process = job.start()
        time.sleep(0.3)
    job.finish(process)
    assert_each_once(db)


def freeze(process):
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)


def take_over_and_thaw(db, job, penstock, frozen):
    """A copy of the state folder stands for another machine, which sees no lock."""
    shutil.copytree(penstock.folder / ".penstock", penstock.folder / "elsewhere")
    assert inserted(job.run(None, "--state", "elsewhere").run) == ROWS
    frozen.send_signal(signal.SIGCONT)
    job.finish(frozen, exits=(1,))
    assert_each_once(db)


@on_servers
def test_an_owner_frozen_within_a_transaction_is_fenced(db, job, penstock):
    db.create("t", "n integer")
    db.create("gate", "n integer unique")
    job.connect(section("t", "n"), section("gate", "n"))
    penstock.write("in.csv", NUMBERS)
    with db.transaction() as other:
        other.insert("gate", [(ROWS // 2,)])
        frozen = job.start(*SMALL_STEPS)
        penstock.wait_until(db.someone_waits, frozen)
        freeze(frozen)
    take_over_and_thaw(db, job, penstock, frozen)


@only("sqlite")
def test_an_owner_frozen_between_transactions_is_fenced(db, job, penstock):
    db.create("t", "n integer")
    job.connect(section("t", paced("n")))
    penstock.write("in.csv", NUMBERS)
    frozen = under_way(db, job, penstock)
    db.sql("begin exclusive")  # Nobody can take a file's lock from a frozen process.
    freeze(frozen)
    db.sql("rollback")
    take_over_and_thaw(db, job, penstock, frozen)
