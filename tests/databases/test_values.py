"""Values and names arrive as they left, or are rejected."""

import base64
import json
from decimal import Decimal

import pytest

from .jobs import as_csv, field, file, lines, on_servers, only, section, table

TEXTS = [
    "007",
    "0.10",
    "",
    " padded ",
    "NULL",
    "\\N",
    "\\.",
    "back\\slash\\",
    "tab\tline\nreturn\r\n",
    'it\'s "quoted", {a,b}',
    "'); drop table t; --",
    "? $1 %s :x",
    "Größe 東京 🙂",
]
BYTES = bytes(range(256))
DECIMAL = "1234567890123456789012345678.0123456789"
TYPED = "k varchar(9) primary key, i bigint, d {decimal}, day date, at {timestamp}, b {binary}"
TYPED_ROWS = [
    ("a#", 2**63 - 1, DECIMAL, "1582-10-10", "2027-03-28 01:30:00.123456", BYTES),
    ("b#", -(2**63), "-0.0000000001", "9999-12-31", "1969-12-31 23:59:59.999999", b"\\x00"),
    ("c#", None, None, None, None, None),
]


def comparable(rows):
    """Rows of TYPED, whichever Python types a client gives."""
    return [
        (k, i, d and Decimal(d), day and str(day), at and str(at).replace("T", " "), b and bytes(b))
        for k, i, d, day, at, b in sorted(rows, key=lambda row: row[0])
    ]


def test_texts_arrive_intact(db, job, scale):
    db.create("t", "k varchar(9) primary key, v text")
    job.connect(section("t", "k", "v", key="k"))
    for texts in (TEXTS, TEXTS[1:] + TEXTS[:1]):
        rows = scale.rows(*((f"#-{n}", text) for n, text in enumerate(texts)))
        job.run(as_csv([("k", "v"), *rows]))
        assert db.rows("t") == rows
    assert job.run().counters == {"unchanged": len(rows)}


def test_typed_values_arrive_intact_and_are_then_unchanged(db, job, scale):
    db.create("t", TYPED)
    rows = scale.rows(*TYPED_ROWS)
    cells = [(*row[:-1], row[-1] and base64.b64encode(row[-1]).decode()) for row in rows]
    declared = [{"name": "b", "type": "binary"}, {"name": "d", "type": "decimal"}]
    source = file("in.csv") | {"fields": declared}
    job.connect(section("t", key="k"), source=source)
    job.run(as_csv([("k", "i", "d", "day", "at", "b"), *cells]))
    assert comparable(db.rows("t")) == comparable(rows)
    assert job.run().counters == {"unchanged": len(rows)}


@pytest.mark.parametrize("origin", ["postgres", "mysql", "sqlite", "odbc"])
def test_values_pass_between_any_two_systems(db, job, new_database, origin):
    source = new_database("origin", origin)
    texts = list(enumerate([*TEXTS, None]))
    for name, columns, rows in (("t", TYPED, TYPED_ROWS), ("texts", "k integer, v text", texts)):
        source.create(name, columns, rows)
        db.create(name, columns)
        job.connect(section(name), source=table(name, "origin"))
        job.run()
    assert comparable(db.rows("t")) == comparable(TYPED_ROWS)
    assert db.rows("texts") == source.rows("texts")


def test_a_large_value_arrives_intact(db, job):
    text, data = "é🙂x" * 300_000, BYTES * 5000
    db.create("a", "v {long}, b {binary}", [(text, data)])
    db.create("t", "v {long}, b {binary}")
    job.connect(section("t"), source=table("a"))
    job.run()
    assert db.rows("t") == [(text, data)]


def test_json_and_booleans_arrive(db, job, scale):
    document = {"a": [1, None, 'é\\"'], "big": 12345678901234567890}
    db.create("t", "k varchar(9) primary key, j {json}, yes boolean")
    job.connect(section("t", key="k"))
    rows = scale.rows(("a#", json.dumps(document), "true"), ("b#", "[]", "false"))
    job.run(as_csv([("k", "j", "yes"), *rows]))
    (_, first, yes), (_, _, no) = db.rows("t where k like '_000'")
    assert (json.loads(first) if isinstance(first, str) else first, yes, no) == (document, 1, 0)
    assert job.run().counters == scale.counts(unchanged=2)


@only("postgres", "odbc")
def test_types_that_only_postgres_has(db, job, scale):
    db.sql("create type mood as enum ('sad', 'glad')")
    db.create("t", "k text primary key, u uuid, a int[], m mood, j json, z timestamptz, f float8")
    values = ("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "{1,2}", "glad", '{"b":  1}')
    rows = scale.rows(*((k, *values, "2027-01-04T09:00:00.5+05:30", "0.1") for k in ("a#", "b#")))
    job.connect(section("t", key="k"))
    job.run(as_csv([tuple("kuamjzf"), *rows]))
    texts = ", ".join(f"{column}::text" for column in "uamjzf")
    assert set(db.rows("t", texts)) == {(*values, "2027-01-04 03:30:00.5+00", "0.1")}
    assert job.run().counters == scale.counts(unchanged=2)


@only("mysql")
def test_an_unsigned_integer_keeps_its_top_bit(db, job, scale):
    db.create("t", "k bigint unsigned primary key")
    job.connect(section("t", "k", key="k"))
    job.run(scale.csv("k", "18446744073709551#", "18446744073709550#"))
    job.connect(source=table("t"), target=file("out.csv"))
    job.run()
    assert job.output() == scale.rows(("18446744073709551#",), ("18446744073709550#",))


def assert_rejects(db, job, scale, column, good, bad):
    db.create("t", "k varchar(9), v " + column)
    job.connect(section("t", "k", "v"))
    outcome = job.run(scale.csv("k,v", f"a#,{good}", *(f"b#,{value}" for value in bad)), exit=3)
    assert db.rows("t where k like 'b%'") == []
    assert outcome.counters == scale.counts(inserted=1, rejected=len(bad))


@on_servers
@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("decimal(5, 2)", "1.2300", ["1.234", "1000"]),
        ("smallint", "-32768", ["32768", "1.5", "1x"]),
        ("varchar(3)", "ééé", ["abcd"]),
        ("date", "2028-02-29", ["2027-02-29", "2027-01-04 09:30:00", "01/02/03"]),
        ("timestamp(0) null", "2027-01-04T09:30:00", ["2027-01-04 09:30:00.5", "01/02/2027 09:30"]),
        ("time(0)", "09:30:00.000", ["09:30:00.5"]),
    ],
    ids=["decimal", "integer", "text", "date", "timestamp", "time"],
)
def test_what_a_column_would_round_or_misread_is_rejected(db, job, scale, column, good, bad):
    assert_rejects(db, job, scale, column, good, bad)


@only("postgres", "odbc")
def test_money_that_would_be_rounded_is_rejected(db, job, scale):
    assert_rejects(db, job, scale, "money", "1.230", ["1.239"])


@only("postgres", "odbc")
def test_an_array_that_would_be_rounded_is_rejected(db, job, scale):
    assert_rejects(db, job, scale, "numeric(5, 2)[]", '"{1.5,1.230}"', ['"{1.5,1.239}"'])


@only("mysql")
def test_a_number_is_not_taken_for_the_place_of_a_choice(db, job, scale):
    assert_rejects(db, job, scale, "enum('red', 'green', '1')", "1", ["2", "blue"])
    assert db.rows("t", "v") == scale.rows(("1",))


@only("mysql")
def test_bits_are_whole_numbers(db, job, scale):
    db.create("t", "k varchar(9) primary key, one bit(1), many bit(64)")
    job.connect(section("t", key="k"))
    for first, second in [(("1", "5"), ("0", "49")), (("0", str(2**64 - 1)), ("1", "0"))]:
        rows = scale.rows(("a#", *first), ("b#", *second))
        job.run(as_csv([("k", "one", "many"), *rows]))
        assert db.rows("t", "k, concat(one + 0), concat(cast(many as unsigned))") == rows
    assert job.run().counters == scale.counts(unchanged=2)
    job.connect(source=table("t"), target=file("out.csv"))
    job.run()
    assert job.output() == rows


def test_a_nul_is_kept_or_rejected_but_never_cut(db, job, scale):
    db.create("t", "k varchar(9), v text")
    job.connect(section("t", "k", "v"))
    keeps = db.kind in ("mysql", "sqlite")
    job.run(scale.csv("k,v", "a#,x\0y", "b#,z"), exit=0 if keeps else 3)
    assert db.rows("t") == scale.rows(*[("a#", "x\0y")] * keeps, ("b#", "z"))


def test_odd_names_work_in_targets_and_sources(db, job, scale):
    names = ["select", "Mixed Case", "it's", 'a"b`c', "größe?", "x;--", "$1"]
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    columns = ", ".join(f"{name} varchar(9)" for name in quoted)
    odd_table = 'Order "Lines`'
    db.create('"Order ""Lines`"', f"{columns}, primary key ({quoted[0]})")
    job.connect(section("s", *map(field, names), key="select", object=odd_table))
    for value in ("old", "new"):
        rows = scale.rows(("a#", *[value] * 6), ("b#", *[value] * 6))
        job.run(as_csv([names, *rows]))
    job.connect(source=table(odd_table), target=file("out.jsonl"))
    job.run()
    assert job.json_output() == [dict(zip(names, row, strict=True)) for row in rows]


def test_json_output_keeps_a_sources_types(db, job):
    row = (2**63 - 1, "007", "2027-01-04", "2027-01-04 09:00:00.123456", b"\0\xff", None)
    db.create("t", "i bigint, s varchar(9), day date, at {timestamp}, b {binary}, n int", [row])
    job.connect(source=table("t"), target=file("out.jsonl"))
    job.run()
    (record,) = job.json_output()
    assert record == {
        "i": 2**63 - 1,
        "s": "007",
        "day": "2027-01-04",
        "at": row[3] if db.kind == "sqlite" else row[3].replace(" ", "T"),  # SQLite's is text.
        "b": "AP8=",
        "n": None,
    }


@on_servers
def test_decimals_and_booleans_keep_their_type_in_json(db, job, penstock):
    db.create("t", "d decimal(30, 2), yes boolean", [("12345678901234567890.10", True)])
    job.connect(source=table("t"), target=file("out.jsonl"))
    job.run()
    record = json.loads(penstock.read("out.jsonl"), parse_float=Decimal)
    assert record == {"d": Decimal("12345678901234567890.10"), "yes": True}
    assert "890.10" in penstock.read("out.jsonl")


def test_a_double_keeps_every_digit(db, job):
    db.create("a", "f double precision", [(0.1 + 0.2,), (1e-300,)])
    db.create("t", "f double precision")
    job.connect(section("t"), source=table("a"))
    job.run()
    assert db.rows("t") == db.rows("a")


def test_scripts_see_text_unless_a_type_is_declared(db, job):
    db.create("t", "a integer, b integer, c integer", [(1, 1, None)])
    doubled = [field(name, script="$src.val + $src.val") for name in "ab"]
    source = table("t", fields=[{"name": "b", "type": "integer"}])
    is_null = field("c", script="$src.val == null")
    job.connect(section("s", *doubled, is_null), source=source, target=file("out.csv"))
    job.run()
    assert job.output() == [("11", "2", "true")]


def test_create_tables_makes_a_table_with_the_key_and_types(db, job, scale):
    types = {"n": "integer", "d": "decimal", "day": "date"}
    source = file("in.csv") | {"fields": [{"name": n, "type": t} for n, t in types.items()]}
    target = {"system": "db", "create_tables": True}
    job.connect(section("t", "k", *types, key="k"), source=source, target=target)
    rest = "9007199254740993,1234567890123456789.01,2027-01-04"
    outcome = job.run(scale.csv("k,n,d,day", f"007#,{rest}", f"a#,{rest}", f"A#,{rest}"))
    assert outcome.counters == scale.counts(inserted=3)
    assert db.rows("t", "k") == scale.rows(("007#",), ("a#",), ("A#",))
    values = {(n, Decimal(d), str(day)) for n, d, day in db.rows("t", "n, d, day")}
    assert values == {(9007199254740993, Decimal("1234567890123456789.01"), "2027-01-04")}
    assert job.run().counters == scale.counts(unchanged=3)
    with pytest.raises(Exception, match=r"(?i)unique|duplicate"):
        db.sql("insert into t (k) values ('a000')")


def test_create_tables_takes_types_from_a_source_table(db, job):
    db.create("a", TYPED, TYPED_ROWS)
    target = {"system": "db", "create_tables": True}
    job.connect(section("t", key="k"), source=table("a"), target=target)
    job.run()
    assert comparable(db.rows("t")) == comparable(TYPED_ROWS)


@only("sqlite")
def test_only_create_tables_makes_a_sqlite_file(db, job):
    db.make_unreachable()
    job.connect(section("t", "k"))
    assert db.path.name in job.refused(input=lines("k", "a"))
    assert not db.path.exists()
    job.connect(section("t", "k"), target={"system": "db", "create_tables": True})
    assert job.run().counters == {"inserted": 1}
