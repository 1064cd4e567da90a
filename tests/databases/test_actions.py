"""Insert, update, upsert and delete: keys, merging, unset fields and the order of rows."""

import pytest

from .jobs import field, lines, on_any_one, on_servers, only, optional, section

PAIRS = "k varchar(20) primary key, v varchar(20)"
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380#"


def test_insert_keeps_source_order_and_never_merges(db, job, scale):
    db.create("t", "id {serial}, k varchar(20), v varchar(20)")
    job.connect(section("t", "k", "v"))
    outcome = job.run(scale.csv("k,v", "b#,1", "a#,2", "b#,1"))
    assert outcome.counters == scale.counts(inserted=3)
    expected = scale.repeat([("b#", "1"), ("a#", "2"), ("b#", "1")])
    assert db.sql("select k, v from t order by id") == expected


def test_insert_with_a_key_rejects_a_repeat(db, job, scale):
    db.create("t", PAIRS, scale.rows(("a#", "old")))
    job.connect(section("t", "k", "v", key="k", action="insert"))
    outcome = job.run(scale.csv("k,v", "a#,1", "b#,2", "b#,3"), exit=3)
    assert outcome.counters == scale.counts(inserted=1, rejected=2)
    assert db.rows("t") == scale.rows(("a#", "old"), ("b#", "2"))


def test_upsert_rewrites_only_what_changed(db, job, scale):
    db.create("t", PAIRS, scale.rows(("a#", "same"), ("b#", "old"), ("z#", "other")))
    db.log_updates("t", "k")
    job.connect(section("t", "k", "v", key="k"))
    outcome = job.run(scale.csv("k,v", "a#,same", "b#,new", "c#,new"))
    assert outcome.counters == scale.counts(inserted=1, updated=1, unchanged=1)
    assert db.rows("t") == scale.rows(("a#", "same"), ("b#", "new"), ("c#", "new"), ("z#", "other"))
    assert job.run().counters == scale.counts(unchanged=3)
    assert db.rows("updates") == scale.rows(("b#",))


def test_update_rejects_what_matches_nothing(db, job, scale):
    db.create("t", PAIRS, scale.rows(("a#", "same"), ("b#", "old")))
    job.connect(section("t", "k", "v", key="k", action="update"))
    outcome = job.run(scale.csv("k,v", "a#,same", "b#,new", "c#,1", "c#,2"), exit=3)
    assert outcome.counters == scale.counts(updated=1, unchanged=1, rejected=2)
    assert db.rows("t") == scale.rows(("a#", "same"), ("b#", "new"))
    assert job.failed("v") == scale.rows(("1",), ("2",))


def test_delete_counts_what_matches_nothing_as_unchanged(db, job, scale):
    db.create("t", PAIRS, scale.rows(("a#", "1"), ("b#", "2")))
    job.connect(section("t", "k", key="k", action="delete"))
    outcome = job.run(scale.csv("k", "a#", "c#"))
    assert outcome.counters == scale.counts(deleted=1, unchanged=1)
    assert db.rows("t") == scale.rows(("b#", "2"))


@pytest.mark.parametrize("action", ["upsert", "update", "delete"])
def test_a_compound_key_matches_on_all_of_its_parts(db, job, scale, action):
    before = scale.rows(("#a", "bc", 0), ("#ab", "c", 0), ("#a", "c", 0))
    db.create("t", "x varchar(9), y varchar(9), n integer, primary key (x, y)", before)
    job.connect(section("t", "n", "y", "x", key="x y", action=action))
    job.run(scale.csv("x,y,n", "#a,bc,1", "#ab,c,2"))
    changed = [] if action == "delete" else [("#a", "bc", 1), ("#ab", "c", 2)]
    assert db.rows("t") == scale.rows(*changed, ("#a", "c", 0))


def test_a_key_needs_no_index_and_changes_every_row_that_has_it(db, job, scale):
    db.create("t", "k varchar(9), v varchar(9)", scale.rows(("a#", "new"), ("a#", "old")))
    job.connect(section("t", "k", "v", key="k"))
    assert job.run(scale.csv("k,v", "a#,new", "b#,1")).counters == scale.counts(
        inserted=1, updated=1
    )
    assert db.rows("t") == scale.rows(("a#", "new"), ("a#", "new"), ("b#", "1"))


def test_a_section_may_have_only_its_key(db, job, scale):
    db.create("t", PAIRS, scale.rows(("a#", "kept")))
    job.connect(section("t", "k", key="k"))
    assert job.run(scale.csv("k", "a#", "b#")).counters == scale.counts(inserted=1, unchanged=1)
    assert db.rows("t") == scale.rows(("a#", "kept"), ("b#", None))


def test_repeated_keys_merge_field_by_field(db, job, scale):
    db.create("t", "k varchar(9) primary key, a varchar(9), b varchar(9)")
    job.connect(section("t", "k", optional("a"), optional("b"), key="k"))
    outcome = job.run(scale.csv("k,a,b", "7#,1,1", "07#,2,2", "7#,3,", "7#,,"))
    assert outcome.counters == scale.counts(inserted=2, merged=2)
    assert db.rows("t") == scale.rows(("7#", "3", "1"), ("07#", "2", "2"))


def test_a_value_that_changes_back_is_written_again(db, job):
    db.create("t", PAIRS)
    job.connect(section("t", "k", "v", key="k"), batch={"rows": 2})
    job.run(lines("k,v", "a,1", "b,1", "a,2", "b,1", "a,1", "b,1"))
    assert db.rows("t") == [("a", "1"), ("b", "1")]


def test_without_batches_each_row_is_judged_alone(db, job):
    db.create("t", "k varchar(9) primary key, n integer check (n > 0)")
    job.connect(section("t", "k", "n", key="k"), batch={"enabled": False})
    outcome = job.run(lines("k,n", "a,1", "a,0", "a,2"), exit=3)
    assert outcome.counters == {"inserted": 1, "updated": 1, "rejected": 1}
    assert db.rows("t") == [("a", 2)]


def test_unset_takes_the_default_or_leaves_the_value(db, job, scale):
    columns = "k varchar(9) primary key, a varchar(9) default 'A', b varchar(9) default 'B'"
    db.create("t", columns, scale.rows(("w#", "old", "old")))
    job.connect(section("t", "k", optional("a"), optional("b"), key="k"))
    job.run(scale.csv("k,a,b", "w#,,1", "x#,2,", "y#,,", "z#,3,4"))
    assert db.rows("t") == scale.rows(
        ("w#", "old", "1"), ("x#", "2", "B"), ("y#", "A", "B"), ("z#", "3", "4")
    )


def test_an_insert_with_nothing_set_is_a_row_of_defaults(db, job, scale):
    db.create("t", "id {serial}, a varchar(9) default 'A'")
    job.connect(section("t", optional("a")))
    job.run(scale.csv("k,a", "1,", "2,x", "3,"))
    assert db.sql("select a from t order by id") == scale.repeat([("A",), ("x",), ("A",)])


def test_a_required_column_may_be_unset_in_a_row_that_exists(db, job, scale):
    columns = "k varchar(9) primary key, a varchar(9) not null, b varchar(9)"
    db.create("t", columns, scale.rows(("x#", "kept", "old")))
    job.connect(section("t", "k", optional("a"), "b", key="k"))
    outcome = job.run(scale.csv("k,a,b", "x#,,new", "y#,,new", "z#,1,new"), exit=3)
    assert outcome.counters == scale.counts(inserted=1, updated=1, rejected=1)
    assert db.rows("t") == scale.rows(("x#", "kept", "new"), ("z#", "1", "new"))


def test_null_and_empty_differ(db, job, scale):
    before = scale.rows(("a#", "", 1), ("b#", None, None), ("c#", None, None))
    db.create("t", "k varchar(9) primary key, v varchar(9) default 'x', n int default 9", before)
    null = field("v", script="$src.val == 'null' ? null : $src.val")
    job.connect(section("t", "k", null, "n", key="k"))
    outcome = job.run(scale.csv("k,v,n", "a#,null,", "b#,,", "c#,null,", "d#,null,"))
    assert outcome.counters == scale.counts(inserted=1, updated=2, unchanged=1)
    assert db.rows("t") == scale.rows(
        ("a#", None, None), ("b#", "", None), ("c#", None, None), ("d#", None, None)
    )


def test_a_blank_key_is_rejected(db, job, scale):
    db.create("t", PAIRS)
    job.connect(section("t", "k", "v", key="k"))
    outcome = job.run(scale.csv("k,v", ",1", "a#,2"), exit=3)
    assert outcome.counters == scale.counts(inserted=1, rejected=1)
    assert "key" in job.failures()[0]["reason"]


def test_a_blank_key_may_insert(db, job, scale):
    db.create("t", "id {serial}, v varchar(9)", [(1, "old")])
    job.connect(section("t", "id", "v", key="id", blank_key="insert"))
    job.run(scale.csv("id,v", ",a#", "1,new", ",a#"))
    assert db.rows("t where id > 1", "v") == scale.rows(("a#",), ("a#",))
    assert db.rows("t where id = 1") == [(1, "new")]


@only("postgres", "odbc")
@pytest.mark.parametrize("key", [None, "id"], ids=["insert", "upsert"])
@pytest.mark.parametrize("batches", [True, False], ids=["batches", "rows"])
def test_a_key_that_is_always_generated_may_be_given(db, job, scale, key, batches):
    db.create("t", "id integer generated always as identity primary key, v text")
    job.connect(section("t", "id", "v", key=key), batch={"enabled": batches})
    job.run(scale.csv("id,v", "7#,7#", "9#,9#"))
    assert db.rows("t where id::text = v", "v") == scale.rows(("7#",), ("9#",))


def test_numeric_keys_are_compared_as_numbers(db, job, scale):
    db.create("t", "k integer primary key, v varchar(9)")
    job.connect(section("t", "k", "v", key="k"))
    job.run(scale.csv("k,v", "7#,1", "007#,2", "7#,3", "+7#,4"))
    assert db.rows("t", "v") == scale.rows(("4",))


@pytest.mark.parametrize("index", ["primary key", ""], ids=["indexed", "unindexed"])
def test_a_key_is_compared_without_case_if_the_column_is(db, job, scale, index):
    db.create("t", "k {nocase} " + index + ", n integer", scale.rows(("OLD#", 0)))
    job.connect(section("t", "k", "n", key="k"))
    job.run(scale.csv("k,n", "a#,1", "A#,2", "old#,3", "a#,4", "b#,5", "B#,6"))
    assert db.rows("t", "lower(k), n") == scale.rows(("a#", 4), ("b#", 6), ("old#", 3))


@only("postgres", "mysql", "odbc")
def test_only_the_database_knows_which_letters_are_alike(db, job, scale):
    db.create("t", "k {nocase} primary key, n integer")
    job.connect(section("t", "k", "n", key="k"))
    job.run(scale.csv("k,n", "é#,1", "É#,2", "é#,3", "Ж#,4", "ж#,5"))
    assert db.rows("t", "lower(k), n") == scale.rows(("é#", 3), ("ж#", 5))


@only("mysql")
def test_a_collation_may_ignore_accents_and_trailing_spaces(db, job, scale):
    db.create("t", "k {nocase} primary key, n integer")
    job.connect(section("t", "k", "n", key="k"))
    job.run(scale.csv("k,n", "e#,1", "é#,2", "e# ,3", "e#,4", "é#,5"))
    assert db.rows("t", "n") == scale.rows((5,))


def assert_the_last_spelling_wins(db, job, scale, column, one, other):
    db.create("t", f"k {column} primary key, n integer")
    job.connect(section("t", "k", "n", key="k"))
    job.run(scale.csv("k,n", f"{one},1", f"{other},2", f"{one},3"))
    assert db.rows("t", "n") == scale.rows((3,))


def test_a_number_is_one_key_with_any_zeros_at_its_end(db, job, scale):
    column = "decimal(9, 2)" if db.kind == "mysql" else "numeric"
    assert_the_last_spelling_wins(db, job, scale, column, "1#.5", "1#.50")


@on_servers
def test_a_uuid_is_one_key_with_or_without_dashes(db, job, scale):
    assert_the_last_spelling_wins(db, job, scale, "uuid", UUID, UUID.replace("-", ""))


@only("mysql")
def test_a_collation_may_take_one_letter_for_another(db, job, scale):
    assert_the_last_spelling_wins(db, job, scale, "{nocase}", "Straße#", "Strase#")


def test_a_key_is_compared_with_case_if_the_column_is(db, job, scale):
    db.create("t", "k {cased} primary key, n integer")
    job.connect(section("t", "k", "n", key="k"))
    assert job.run(scale.csv("k,n", "a#,1", "A#,2", "a# ,3")).counters == scale.counts(inserted=3)


def test_a_change_of_case_in_a_value_is_a_change(db, job, scale):
    db.create("t", "k varchar(9) primary key, v {nocase}", scale.rows(("a#", "x"), ("b#", "x")))
    job.connect(section("t", "k", "v", key="k"))
    assert job.run(scale.csv("k,v", "a#,X", "b#,x ")).counters == scale.counts(updated=2)
    assert db.rows("t") == scale.rows(("a#", "X"), ("b#", "x "))


def test_two_sections_on_one_table_keep_row_order(db, job, scale):
    db.create("t", PAIRS)
    job.connect(
        section("put", "k", "v", key="k", object="t", when="$src.fields.v != 'drop'"),
        section("drop", "k", key="k", object="t", action="delete", when="$src.fields.v == 'drop'"),
    )
    job.run(scale.csv("k,v", "a#,1", "a#,drop", "a#,1", "b#,drop", "b#,2", "c#,3", "c#,drop"))
    assert db.rows("t") == scale.rows(("a#", "1"), ("b#", "2"))


def test_two_sections_that_write_every_row_keep_row_order(db, job, scale):
    db.create("t", PAIRS)
    job.connect(
        section("first", field("k", "x"), "v", key="k", object="t"),
        section("second", field("k", "y"), "v", key="k", object="t"),
    )
    job.run(scale.csv("x,y,v", "a#,b#,1", "b#,c#,2"))
    assert db.rows("t") == scale.rows(("a#", "1"), ("b#", "2"), ("c#", "2"))


def test_another_unique_column_is_judged_in_row_order(db, job, scale):
    before = scale.rows(("a#", "p#"), ("b#", "q#"))
    db.create("t", "k varchar(9) primary key, u varchar(9) unique", before)
    job.connect(section("t", "k", "u", key="k"))
    # c asks for p before a gives it up; d asks after. Then e takes r before b can.
    outcome = job.run(scale.csv("k,u", "c#,p#", "a#,s#", "d#,p#", "e#,r#", "b#,r#"), exit=3)
    assert db.rows("t") == scale.rows(("a#", "s#"), ("b#", "q#"), ("d#", "p#"), ("e#", "r#"))
    assert outcome.counters == scale.counts(inserted=2, updated=1, rejected=2)


def test_a_unique_value_that_is_not_yet_free_is_refused(db, job, scale):
    db.create("t", "k varchar(9) primary key, u varchar(9) unique", scale.rows(("a#", "p#")))
    job.connect(section("t", "k", "u", key="k"))
    job.run(scale.csv("k,u", "b#,p#", "a#,q#"), exit=3)
    assert db.rows("t") == scale.rows(("a#", "q#"))


@on_any_one
def test_without_sections_the_table_has_the_connections_name(db, job):
    db.create("test", PAIRS)
    job.connect()
    assert job.run(lines("k,v", "a,1")).counters == {"inserted": 1}
    assert db.rows("test") == [("a", "1")]


@only("postgres", "mysql", "odbc")
def test_a_table_may_be_in_another_schema(db, job):
    db.sql("create schema other")
    db.create("other.t", PAIRS)
    db.create("t", PAIRS)
    job.connect(section("s", "k", "v", key="k", object="other.t"))
    job.run(lines("k,v", "a,1"))
    assert (db.rows("other.t"), db.rows("t")) == ([("a", "1")], [])
