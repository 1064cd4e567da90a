"""Related tables: `result`, `lookup`, and mirrored deletions."""

import pytest

from .jobs import SMALL_STEPS, field, file, lines, on_any_one, section, table

ACCOUNT = section("accounts", field("name", "firm"), key="name")
CONTACT = section("contacts", "mail", {"to": "account", "result": "accounts.id"}, key="mail")
JOINED = ("contacts left join accounts on id = account", "mail, name")
PAIRS = "k varchar(9) primary key, n integer check (n >= 0)"


def create_accounts(db, rows=()):
    db.create("accounts", "id {serial}, name varchar(20) unique check (name not like 'bad%')")
    db.insert("accounts (name)", rows)
    db.create("contacts", "mail varchar(20) primary key, account integer references accounts (id)")


def test_a_result_links_children_to_new_merged_and_unchanged_parents(db, job, scale):
    create_accounts(db, scale.rows(("old#",)))
    job.connect(ACCOUNT, CONTACT)
    job.run(scale.csv("firm,mail", "new#,a#", "old#,b#", "new#,c#"))
    assert db.rows(*JOINED) == scale.rows(("a#", "new#"), ("b#", "old#"), ("c#", "new#"))
    assert job.run().sections["contacts"] == scale.counts(unchanged=3)


def test_a_result_reaches_rows_that_repeat_an_earlier_batch(db, job):
    create_accounts(db)
    job.connect(ACCOUNT, CONTACT, batch={"rows": 2})
    job.run(lines("firm,mail", "x,a", "y,b", "y,c", "x,d", "x,e"))
    assert db.rows(*JOINED) == list(zip("abcde", "xyyxx", strict=True))


def test_each_keyless_insert_has_its_own_result(db, job, scale):
    db.create("accounts", "id {serial}, name varchar(20)")
    db.create("contacts", "mail varchar(20) primary key, account integer")
    job.connect(section("accounts", field("name", "firm")), CONTACT)
    job.run(scale.csv("firm,mail", "y#,a#", "x#,b#", "y#,c#"))
    assert db.rows(*JOINED) == scale.rows(("a#", "y#"), ("b#", "x#"), ("c#", "y#"))
    assert db.value("select count(distinct account) from contacts") == 3 * scale.copies


def test_a_result_that_its_section_writes_is_each_records_own(db, job, scale):
    db.create("t", PAIRS)
    db.create("seen", "mail varchar(9), n integer")
    job.connect(
        section("t", "k", "n", key="k"), section("seen", "mail", {"to": "n", "result": "t.n"})
    )
    job.run(scale.csv("k,n,mail", "x#,1,a#", "x#,2,b#", "x#,1,c#"))
    assert db.rows("seen") == scale.rows(("a#", 1), ("b#", 2), ("c#", 1))


def test_a_rejected_parent_rejects_only_the_sections_that_depend_on_it(db, job, scale):
    create_accounts(db)
    db.create("seen", "mail varchar(20)")
    job.connect(ACCOUNT, CONTACT, section("seen", "mail"))
    outcome = job.run(scale.csv("firm,mail", "bad#,a#", "good#,b#"), exit=3)
    half = scale.counts(inserted=1, rejected=1)
    seen = scale.counts(inserted=2)
    assert outcome.sections == {"accounts": half, "contacts": half, "seen": seen}
    assert db.rows(*JOINED) == scale.rows(("b#", "good#"))


@on_any_one
@pytest.mark.parametrize("result", ["acounts.id", "accounts.idd", "contacts.mail"])
def test_a_result_must_name_a_column_of_an_earlier_section(db, job, result):
    create_accounts(db)
    job.connect(ACCOUNT, section("contacts", "mail", {"to": "account", "result": result}))
    job.refused(input=lines("firm,mail", "x,a"))
    assert db.rows("accounts") == []


def lookup(**settings):
    return field("n", "code", lookup={"match": "code", "get": "n"} | settings)


def test_a_lookup_rejects_what_is_absent_or_ambiguous(db, job, scale):
    codes = scale.rows(("x#", 1), ("same#", 2), ("same#", 2), ("two#", 3), ("two#", 4))
    db.create("codes", "code varchar(9), n integer", codes)
    db.create("t", PAIRS)
    job.connect(section("t", "k", lookup(object="codes")))
    job.run(scale.csv("k,code", "a#,x#", "b#,same#", "c#,two#", "d#,it's", "e#,"), exit=3)
    assert db.rows("t") == scale.rows(("a#", 1), ("b#", 2), ("e#", None))
    assert job.failed("k") == scale.rows(("c#",), ("d#",))
    assert {failure["field"] for failure in job.failures()} == {"n"}


def test_a_lookup_asks_another_system_and_compares_as_it_does(db, job, new_database, scale):
    new_database("far").create("codes", "code {nocase}, n integer", scale.rows(("X#", 1)))
    db.create("t", PAIRS)
    job.connect(section("t", "k", lookup(system="far", object="codes", default="0")))
    job.run(scale.csv("k,code", "a#,x#", "b#,X#", "c#,y#"))
    assert db.rows("t") == scale.rows(("a#", 1), ("b#", 1), ("c#", 0))


def test_a_value_that_the_matched_column_cannot_hold_matches_nothing(db, job, scale):
    db.create("codes", "code integer, n integer", [(0, 5), (7, 1)])
    db.create("t", PAIRS)
    job.connect(section("t", "k", lookup(object="codes")))
    job.run(scale.csv("k,code", "a#,007", "b#,x#", "c#,7x"), exit=3)
    assert db.rows("t") == scale.rows(("a#", 1))


def test_a_lookup_sees_what_earlier_records_wrote(db, job, scale):
    db.create("codes", "code varchar(9) primary key, n integer")
    db.create("t", PAIRS)
    job.connect(
        section("codes", "code", "n", key="code"), section("t", "k", lookup(object="codes"))
    )
    job.run(scale.csv("k,code,n", "a#,x#,1", "b#,x#,2"))
    assert db.rows("t") == scale.rows(("a#", 1), ("b#", 2))


@on_any_one
def test_a_lookup_reads_a_file(db, job, penstock):
    penstock.write("codes.csv", lines("code,n", "x,1"))
    db.create("t", PAIRS)
    job.connect(section("t", "k", lookup(**file("codes.csv"))))
    job.run(lines("k,code", "a,x", "b,y"), exit=3)
    assert db.rows("t") == [("a", 1)]


def test_a_file_target_may_use_a_lookup(db, job):
    db.create("codes", "code varchar(9), n integer", [("x", 1)])
    job.connect(section("t", "k", lookup(system="db", object="codes")), target=file("out.csv"))
    job.run(lines("k,code", "a,x", "b,y"), exit=3)
    assert job.output() == [("a", "1")]


def test_a_mirror_deletes_what_is_gone_but_not_what_was_rejected(db, job, scale):
    db.create("t", PAIRS, scale.rows(("a#", 0), ("b#", 0), ("c#", 0), ("gone#", 0)))
    job.connect(section("t", "k", field("n", type="integer"), key="k", missing="delete"))
    outcome = job.run(scale.csv("k,n", "a#,0", "b#,many", "c#,-1", "d#,1"), exit=3)
    assert outcome.counters == scale.counts(inserted=1, unchanged=1, rejected=2, deleted=1)
    assert db.rows("t") == scale.rows(("a#", 0), ("b#", 0), ("c#", 0), ("d#", 1))


def test_a_mirror_remembers_every_chunk_and_compares_as_the_database_does(db, job):
    db.create("t", "k {nocase} primary key", [(f"K{n}",) for n in range(100)])
    job.connect(section("t", "k", key="k", missing="delete"))
    outcome = job.run(lines("k", *(f"k{n}" for n in range(90))), *SMALL_STEPS)
    assert (outcome.counters["deleted"], db.count("t")) == (10, 90)


def test_a_mirror_may_mark_rows_instead(db, job, scale):
    db.create("t", PAIRS, scale.rows(("a#", 1), ("b#", 1), ("c#", None)))
    job.connect(section("t", "k", "n", key="k", missing={"set": {"n": "0"}}))
    assert job.run(scale.csv("k,n", "a#,1")).counters == scale.counts(unchanged=1, updated=2)
    assert db.rows("t") == scale.rows(("a#", 1), ("b#", 0), ("c#", 0))
    assert job.run().counters == scale.counts(unchanged=1)


def test_a_mirror_of_nothing_deletes_nothing(db, job):
    db.create("t", PAIRS, [("a", 1)])
    job.connect(section("t", "k", "n", key="k", missing="delete"))
    job.run(lines("k,n"), exit=None)
    assert db.rows("t") == [("a", 1)]


@on_any_one
def test_a_mirror_keeps_a_row_whose_record_is_malformed(db, job):
    db.create("t", PAIRS, [("a", 1), ("b", 1)])
    job.connect(section("t", "k", "n", key="k", missing="delete"))
    job.run(lines("k,n", "a,1", "b,1,stray"), exit=3)
    assert db.rows("t") == [("a", 1), ("b", 1)]


def test_a_mirror_that_aborts_deletes_nothing(db, job):
    db.create("t", PAIRS, [("a", 1), ("b", 1), ("c", 1)])
    job.connect(section("t", "k", "n", key="k", missing="delete"), on_error="abort")
    job.run(lines("k,n", "a,1", "b,-1"), exit=1)
    assert db.count("t") == 3


@on_any_one
@pytest.mark.parametrize("partial", [{"limit": 1}, {"incremental": {"field": "n"}}])
def test_a_mirror_of_a_partial_read_is_refused(db, job, partial):
    db.create("a", PAIRS, [("a", 1)])
    db.create("t", PAIRS, [("b", 1)])
    job.connect(section("t", "k", "n", key="k", missing="delete"), source=table("a", **partial))
    assert "complete read" in job.run(exit=2).stderr
    assert db.rows("t") == [("b", 1)]


@pytest.mark.parametrize("mirror", [{"missing": "delete"}, {"replace_within": ["k"]}], ids=min)
def test_a_mirror_of_a_table_that_another_section_writes_is_refused(db, job, mirror):
    db.create("t", "k varchar(9), kind varchar(9), primary key (k, kind)", [("a", "old")])
    home, work = (
        section(kind, "k", {"to": "kind", "value": kind}, key="k kind", object="t")
        for kind in ("home", "work")
    )
    for sections in ([home | mirror, work], [work, home | mirror]):
        job.connect(*sections)
        assert "another section" in job.refused(input=lines("k", "a"))
        assert db.rows("t") == [("a", "old")]


def test_replace_within_touches_only_the_parents_that_the_run_saw(db, job, scale):
    before = scale.rows(("x#", 1), ("x#", 2), ("x#", 3), ("y#", 1), ("z#", 2))
    db.create("t", "parent varchar(9), line integer, primary key (parent, line)", before)
    job.connect(section("t", "parent", "line", key="parent line", replace_within=["parent"]))
    records = scale.csv("parent,line", "x#,1", "y#,2") + scale.csv("", "x#,3").lstrip()
    outcome = job.run(records, "--chunk-bytes", 1000)
    assert outcome.counters == scale.counts(unchanged=2, inserted=1, deleted=2)
    assert db.rows("t") == scale.rows(("x#", 1), ("x#", 3), ("y#", 2), ("z#", 2))
