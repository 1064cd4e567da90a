"""Documents into tables, and tables into documents."""

import pytest

from server.samples import SQLITE, sql

from .samples import COPY, FORMATS, SOURCES, document, orders, records

TABLES = [
    "CREATE TABLE orders (number INTEGER PRIMARY KEY, id TEXT UNIQUE, note TEXT)",
    "CREATE TABLE lines (parent INTEGER REFERENCES orders, qty INTEGER, sku TEXT,"
    " PRIMARY KEY (parent, qty))",
]
LOAD = """
target: {system: db}
sections:
  - {name: orders, key: [id], fields: [{to: id, from: id}, {to: note, from: note}]}
  - name: lines
    entity: lines
    key: [parent, qty]
    replace_within: [parent]
    fields: [{to: parent, result: orders.number}, {to: qty, from: qty}, {to: sku, from: sku}]
"""


def load(penstock, format, given):
    penstock.connect(f"{SQLITE}source: {SOURCES[format]}{LOAD}")
    penstock.write(f"in.{format}", document(format, given))
    penstock.run("--chunk-bytes", 500)


@pytest.mark.parametrize("format", FORMATS)
def test_children_follow_their_parents(penstock, format):
    sql(penstock, *TABLES)
    for given in [orders(40, seed=1), orders(40, seed=2)]:
        load(penstock, format, given)
        query = "SELECT id, note, qty, sku FROM orders JOIN lines ON parent = number"
        assert sorted(sql(penstock, query)) == sorted(
            (order["id"], order["note"], line["qty"], line["sku"])
            for order in given
            for line in order["lines"]
        )


def test_tables_become_nested_json(penstock):
    sql(penstock, *TABLES)
    load(penstock, "json", orders(40))
    source = "source: {system: db, sql: {table: orders}, entities: [{name: lines}]}"
    penstock.connect(f"{SQLITE}{source}\ntarget: {{file: {{path: out.jsonl}}}}{COPY}")
    penstock.run()
    assert records(penstock) == orders(40)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.json", '[{"id": 1}, {"id": 2, "a": null}, {"id": 3, "a": ""}]'),
        (
            "in.xml",
            '<r xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><t id="1"/>'
            '<t id="2"><a i:nil="true"/></t><t id="3"><a/></t></r>',
        ),
    ],
    ids=["json", "xml"],
)
@pytest.mark.parametrize("more", ["", ", type: text", ", script: $src.val"])
def test_absent_leaves_a_column_and_null_clears_it(penstock, name, content, more):
    sql(
        penstock,
        "CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT)",
        "INSERT INTO t VALUES (1, 'old'), (2, 'old'), (3, 'old')",
    )
    fields = f"[{{to: id, from: id}}, {{to: a, from: a{more}}}]"
    penstock.connect(
        f"{SQLITE}source: {{file: {{path: {name}}}}}\ntarget: {{system: db}}\n"
        f"sections: [{{name: t, key: [id], fields: {fields}}}]"
    )
    penstock.write(name, content)
    penstock.run()
    assert sql(penstock, "SELECT * FROM t") == [(1, "old"), (2, None), (3, "")]
