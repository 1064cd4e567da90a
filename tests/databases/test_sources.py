"""Tables and queries as sources: several systems, entities, limits, parts, discover and init."""

import pytest

from .jobs import SMALL_STEPS, field, file, lines, on_any_one, on_servers, query, section, table

OUT = file("out.csv")
PAIRS = "id integer primary key, v varchar(20)"


def numbered(count, start=1):
    return [(n, f"v{n}") for n in range(start, start + count)]


def read_counts(outcome):
    return {(s["system"], s["entity"]): int(s["read"]) for s in outcome.run["sources"]}


@pytest.mark.parametrize("count", [0, 1, 500])
def test_a_table_is_read_in_key_order(db, job, penstock, count):
    db.create("t", PAIRS, reversed(numbered(count)))
    job.connect(source=table("t"), target=OUT)
    assert read_counts(job.run(None, "--chunk-bytes", 512)) == {("db", ""): count}
    assert penstock.read() == lines("id,v", *(f"{n},{v}" for n, v in numbered(count)))
    assert db.tables() == {"t"}


def test_a_query_keeps_its_order_and_its_names(db, job, penstock):
    db.create("t", PAIRS, numbered(3))
    text = "select v as label, id * 2 as twice, '?' as mark from t where id > 1 order by id desc;"
    job.connect(source=query(text), target=OUT)
    job.run()
    assert penstock.read() == lines("label,twice,mark", "v3,6,?", "v2,4,?")


def test_a_query_may_end_in_a_comment(db, job):
    db.create("t", PAIRS, numbered(1))
    text = "with x as (select * from t) select * from x -- all of it"
    job.connect(section("s", "v"), source=query(text), target=OUT)
    job.run()
    assert job.output() == [("v1",)]


def test_a_view_is_read_like_a_table(db, job):
    db.create("t", PAIRS, numbered(2))
    db.sql("create view odd as select v from t where id = 1")
    job.connect(source=table("odd"), target=OUT)
    job.run()
    assert job.output() == [("v1",)]


@on_servers
def test_only_the_columns_in_use_are_selected(db, job):
    db.create("t", f"{PAIRS}, salary integer, n integer", [(1, "x", 100, 2)])
    db.limit_user("select (id, v, n)", "t")
    script = field("v", script="$src.val + $src.fields.get('n')")
    job.connect(section("s", script), source=table("t"), target=OUT)
    job.run()
    assert job.output() == [("x2",)]


def test_a_mistake_in_the_source_is_one_error(db, job, penstock):
    db.create("t", PAIRS, numbered(1))
    for source, name in ((table("absent"), "absent"), (query("select nope from t"), "nope")):
        job.connect(source=source, target=OUT)
        assert name in job.refused()
    job.connect(section("s", "nope"), source=table("t"), target=OUT)
    assert "nope" in job.refused()
    assert "out.csv" not in penstock.files()


def test_a_table_may_be_its_own_source(db, job):
    db.create("t", PAIRS, numbered(300))
    copy = field("id", script="Integer:parseInt($src.val) + 1000")
    job.connect(section("t", copy, "v"), source=table("t"))
    assert job.run(None, "--chunk-bytes", 256, "--checkpoint-millis", 0).counters == {
        "inserted": 300
    }


def test_limit_stops_after_so_many_records_of_all_systems(db, job, new_database):
    db.create("t", PAIRS, numbered(3))
    new_database("far").create("t", PAIRS, numbered(3, start=4))
    job.connect(section("s", "id"), source=table("t", ["db", "far"], limit=4), target=OUT)
    job.run()
    assert job.output() == [("1",), ("2",), ("3",), ("4",)]


def test_systems_are_one_dataset_aligned_by_name(db, job, new_database):
    db.create("t", PAIRS, [(1, "near")])
    far = new_database("far", "sqlite")
    far.create("t", "extra integer, v text, id integer", [(0, "far", 1), (0, "off", 2)])
    origin = {"to": "origin", "script": "$src.system"}
    job.connect(section("s", origin, "id", "v"), source=table("t", ["db", "far"]), target=OUT)
    assert read_counts(job.run()) == {("db", ""): 1, ("far", ""): 2}
    assert job.output() == [("db", "1", "near"), ("far", "1", "far"), ("far", "2", "off")]


def test_a_system_that_lacks_a_column_in_use_is_not_read_as_blank(db, job, new_database):
    db.create("t", PAIRS, [(1, "near")])
    new_database("far").create("t", "id integer", [(2,)])
    job.connect(section("s", "id", "v"), source=table("t", ["db", "far"]), target=OUT)
    outcome = job.run(exit=None)
    assert outcome.exit != 0
    assert "far" in outcome.stderr


@pytest.fixture
def one_system_down(db, new_database):
    """A source of two systems, of which the first cannot be reached."""
    db.create("a", PAIRS, numbered(2))
    new_database("far").make_unreachable()
    return table("a", ["far", "db"])


def test_a_failing_system_is_passed_over_and_the_old_file_kept(job, penstock, one_system_down):
    penstock.write("out.csv", "old")
    job.connect(source=one_system_down, target=OUT)
    run = job.run(exit=3).run
    assert [s["system"] for s in run["sources"] if s.get("error")] == ["far"]
    assert penstock.read() == "old"
    assert job.output(f"out.partial-{run['id']}.csv") == [("1", "v1"), ("2", "v2")]


def test_a_failing_system_prevents_mirrored_deletions(db, job, one_system_down):
    db.create("t", PAIRS, [(9, "from far")])
    job.connect(section("t", key="id", missing="delete"), source=one_system_down)
    assert job.run(exit=3).counters == {"inserted": 2}
    assert db.count("t") == 3


def test_a_failing_system_fails_the_run_under_abort(job, penstock, one_system_down):
    job.connect(source=one_system_down, target=OUT, on_error="abort")
    assert "far" in job.refused()
    assert "out.csv" not in penstock.files()


def test_the_run_fails_if_every_system_does(db, job, penstock, one_system_down):
    db.make_unreachable()
    job.connect(source=one_system_down, target=OUT)
    job.run(exit=1)
    assert not [name for name in penstock.files() if name.startswith("out")]


def test_a_query_that_fails_half_way_is_not_a_complete_read(db, job, penstock):
    db.create("t", PAIRS, numbered(2000))
    overflow = "abs(-9223372036854775807 - case when id > 1900 then 1 else 0 end)"
    penstock.write("out.csv", "old")
    job.connect(source=query(f"select id, {overflow} as n from t"), target=OUT)
    job.run(None, "--chunk-bytes", 1000, exit=1)
    assert penstock.read() == "old"


def create_orders(db, scale):
    db.create("orders", "k varchar(9) primary key, buyer varchar(9)")
    db.insert("orders", scale.rows(("a#", "Ada"), ("b#", "Bo"), ("c#", "Cy")))
    reference = "foreign key (parent) references orders (k)"
    db.create("items", "id {serial}, parent varchar(9), n integer, " + reference)
    db.insert("items (parent, n)", scale.rows(("a#", 1), ("c#", 5), ("a#", 2), (None, 9)))


def test_parents_and_children_can_read_each_other(db, job, scale):
    create_orders(db, scale)
    total = "var sum = 0; for (var item : $src.fields.items) sum += item.n; sum"
    entity = {"name": "items", "fields": [{"name": "n", "type": "integer"}]}
    job.connect(
        section("order", "k", {"to": "total", "script": total}),
        section("item", "parent", "n", {"to": "by", "script": "$src.parent.buyer"}, entity="items"),
        source=table("orders", entities=[entity]),
        target=file("{section}.csv"),
    )
    outcome = job.run(None, "--chunk-bytes", 1000)
    assert outcome.sections == {"order": scale.counts(inserted=3), "item": scale.counts(inserted=3)}
    assert job.output("order.csv") == scale.rows(("a#", "3"), ("b#", "0"), ("c#", "5"))
    items = scale.rows(("a#", "1", "Ada"), ("a#", "2", "Ada"), ("c#", "5", "Cy"))
    assert job.output("item.csv") == items


def connect_orders(db, job, check="n > 0", **settings):
    db.create("sales", "id {serial}, k varchar(9) unique")
    db.create("parts", f"sale integer, n integer check ({check}), primary key (sale, n)")
    sale = {"to": "sale", "result": "sales.id"}
    job.connect(
        section("sales", "k", key="k"),
        section("parts", sale, "n", entity="items", key="sale n", **settings),
        source=table("orders", entities=[{"name": "items"}]),
    )


def test_children_take_their_parents_result_and_replace_its_old_children(db, job, scale):
    create_orders(db, scale)
    connect_orders(db, job, replace_within=["sale"])
    job.run()
    joined = ("parts join sales on id = sale", "k, n")
    assert db.rows(*joined) == scale.rows(("a#", 1), ("a#", 2), ("c#", 5))
    db.sql("delete from items where n = 2")
    job.run()
    assert db.rows(*joined) == scale.rows(("a#", 1), ("c#", 5))


def test_a_parent_whose_last_child_is_gone_loses_it_too(db, job, scale):
    create_orders(db, scale)
    connect_orders(db, job, replace_within=["sale"])
    job.run()
    db.sql("delete from items where n = 5")
    job.run()
    assert db.rows("parts", "n") == scale.rows((1,), (2,))


def test_the_last_child_goes_too_if_its_own_foreign_key_is_mapped(db, job, scale):
    create_orders(db, scale)
    db.create("t", "parent varchar(9), n integer, primary key (parent, n)")
    job.connect(
        section("t", "parent", "n", entity="items", key="parent n", replace_within=["parent"]),
        source=table("orders", entities=[{"name": "items"}]),
    )
    job.run()
    db.sql("delete from items where n = 5")
    job.run()
    assert db.rows("t") == scale.rows(("a#", 1), ("a#", 2))


def test_a_child_that_cannot_be_mapped_rejects_its_siblings(db, job, scale):
    create_orders(db, scale)
    db.create("t", "parent varchar(9), n integer")
    source = table("orders", entities=[{"name": "items"}])
    picky = field("n", picklist={"values": {"1": "1", "5": "5"}})
    job.connect(section("t", "parent", picky, entity="items"), source=source)
    assert job.run(exit=3).counters == scale.counts(inserted=1, rejected=2)
    assert db.rows("t") == scale.rows(("c#", 5))
    db.sql("delete from items")
    job.connect(section("t", "parent", "n", entity="items"), source=source)
    job.rerun_failed()
    assert db.rows("t") == scale.rows(("a#", 1), ("a#", 2), ("c#", 5))


def test_a_child_that_the_database_refuses_rejects_its_siblings(db, job, scale):
    create_orders(db, scale)
    connect_orders(db, job, check="n <> 2")
    assert job.run(exit=3).sections["parts"] == scale.counts(inserted=1, rejected=2)
    assert db.rows("parts", "n") == scale.rows((5,))


def test_an_entity_without_a_declared_foreign_key_must_name_it(db, job):
    db.create("t", "x integer, y integer, primary key (x, y)", [(1, 1), (1, 2)])
    db.create("notes", "a integer, b integer, note text", [(1, 2, "hi"), (2, 1, "stray")])
    entity = {"name": "remarks", "table": "notes"}
    notes = section("s", "note", {"to": "y", "script": "$src.parent.y"}, entity="remarks")
    job.connect(notes, source=table("t", entities=[entity]), target=OUT)
    assert "foreign_key" in job.refused()
    entities = [entity | {"foreign_key": ["a", "b"]}, {"name": "absent", "include": False}]
    job.connect(notes, source=table("t", entities=entities), target=OUT)
    job.run()
    assert job.output() == [("hi", "2")]


@pytest.mark.parametrize("count", [0, 1, 400])
def test_parallel_parts_cover_a_tables_keys_once(db, job, count):
    rows = numbered(count, start=-100) + [(-(2**63), "low"), (2**63 - 1, "high")] * (count > 1)
    db.create("a", "id bigint primary key, v varchar(20)", rows)
    db.create("t", "id bigint, v varchar(20)")
    job.connect(section("t"), source=table("a"), parallel=3)
    assert job.run().counters.get("inserted", 0) == len(rows)
    assert db.rows("t") == db.rows("a")


def test_parallel_files_are_one_run_with_one_failure_queue(db, job, penstock):
    db.create("t", f"{PAIRS}, check (v <> 'v7')")
    for part in range(3):
        records = (f"{part * 100 + n},{v}" for n, v in numbered(100))
        penstock.write(f"in-{part}.csv", lines("id,v", *records))
    job.connect(section("t", "id", "v", key="id"), source=file("in-*.csv"), parallel=3)
    outcome = job.run(None, *SMALL_STEPS, exit=3)
    assert outcome.counters == {"inserted": 297, "rejected": 3}
    assert [run["id"] for run in penstock.runs()] == [outcome.run["id"]]
    assert len(job.failures(outcome.run["id"])) == 3
    fixed = field("v", script="'fixed'")
    job.connect(section("t", "id", fixed, key="id"), source=file("in-*.csv"), parallel=3)
    assert job.rerun_failed().counters == {"inserted": 3}
    assert (db.count("t"), job.failures()) == (300, [])


def test_parallel_systems_may_write_the_same_keys(db, job, new_database):
    for name in ("east", "west"):
        new_database(name, "sqlite").create("a", PAIRS, numbered(300))
    db.create("t", PAIRS)
    job.connect(section("t", key="id"), source=table("a", ["east", "west"]), parallel=2)
    assert job.run().counters["inserted"] == 300
    assert db.count("t") == 300


@on_any_one
def test_a_parallel_mirror_never_deletes_another_parts_rows(db, job, new_database):
    new_database("far").create("a", PAIRS, numbered(100))
    db.create("t", PAIRS, numbered(100))
    job.connect(section("t", key="id", missing="delete"), source=table("a", "far"), parallel=2)
    assert job.run(exit=None).exit in (0, 2)
    assert db.count("t") == 100


def test_discover_lists_tables_with_their_columns_and_keys(db, job, penstock):
    db.create("orders", "id bigint primary key, day date not null, at {timestamp}, b {binary}")
    db.create("items", "parent bigint, note text, foreign key (parent) references orders (id)")
    job.write("systems.yaml", job.systems())
    listed = penstock.json_lines("discover", "systems.yaml", "--json")
    assert sorted(found["name"] for found in listed) == ["items", "orders"]

    (orders,) = penstock.json_lines("discover", "systems.yaml", "orders", "--json")
    types = {column["name"]: column.get("type") for column in orders["columns"]}
    day, at = ("TEXT", "TEXT") if db.kind == "sqlite" else ("DATE", "DATETIME")
    assert types == {"id": "INTEGER", "day": day, "at": at, "b": "BINARY"}
    assert [column.get("nullable", False) for column in orders["columns"][1:3]] == [False, True]
    assert orders["primary_key"] == ["id"]
    (items,) = penstock.json_lines("discover", "systems.yaml", "items", "--json")
    assert [reference["columns"] for reference in items["references"]] == [["parent"]]

    assert b"note" in penstock("discover", "systems.yaml", "items").stdout
    outcome = penstock("discover", "systems.yaml", "ordres", exit=None)
    assert outcome.exit in (1, 2)
    assert "ordres" in outcome.stderr


@on_any_one
def test_discover_must_be_told_which_of_several_systems(job, penstock, new_database):
    new_database("far").create("t", PAIRS)
    job.write("systems.yaml", job.systems())
    assert "--system" in penstock("discover", "systems.yaml", exit=2).stderr
    (found,) = penstock.json_lines("discover", "systems.yaml", "--system", "far", "--json")
    assert found["name"] == "t"


def test_init_writes_a_connection_that_runs(db, job, penstock):
    db.create("t", 'id integer primary key, "a: b" text, "null" text', [(1, "x", "007")])
    job.write("systems.yaml", job.systems())
    penstock("init", "systems.yaml", "--table", "t", "--output", "job.yaml")
    penstock("check", "job.yaml")
    assert penstock.run(file="job.yaml").counters == {"inserted": 1}
    (output,) = [name for name in penstock.files() if name.endswith(".csv")]
    assert penstock.read(output) == lines("id,a: b,null", "1,x,007")
