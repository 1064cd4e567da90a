"""Whatever the batch size and the faults, tables end as if rows were applied one at a time.

Keys come in small families that share no key and no unique value, so each family can be checked
alone against every way in which its rows might have been merged. MODEL_SEEDS=500 tries more cases.
"""

import os
import random
import time
from collections import defaultdict
from typing import NamedTuple

import pytest

from .jobs import as_csv, optional, section

SEEDS = int(os.environ.get("MODEL_SEEDS", 8))
COLUMNS = (
    "k varchar(20) primary key, a varchar(9) default 'none' check (a <> 'bad'), "
    "b varchar(9) not null, u varchar(20)"
)
DEFAULTS = {"a": "none", "b": None, "u": None}
ACTIONS = [
    ["upsert"],
    ["upsert", "delete"],
    ["upsert"],
    ["update"],
    ["upsert"],
    ["insert"],
    ["upsert", "update", "insert", "delete"],
]


class Write(NamedTuple):
    row: int | None  # None once merged.
    action: str
    key: str
    values: dict  # The fields that are set.


def apply(table, write, unique):
    """The table after one write, or None if that is refused."""
    others = {key: row for key, row in table.items() if key != write.key}
    if write.action == "delete":
        return others
    if write.action == ("insert" if write.key in table else "update"):
        return None
    row = table.get(write.key, DEFAULTS) | write.values
    taken = unique and row["u"] and any(other["u"] == row["u"] for other in others.values())
    return None if taken or row["a"] == "bad" or row["b"] is None else others | {write.key: row}


def endings(table, writes, unique):
    """Each allowed pair of a final table and its rejected rows; the serial one comes first."""
    if not writes:
        yield table, set()
        return
    first, *rest = writes
    if (after := apply(table, first, unique)) is not None:
        yield from endings(after, rest, unique)
    elif first.row:  # A merged write that is refused has to be tried row by row.
        yield from ((end, {first.row} | rows) for end, rows in endings(table, rest, unique))

    # The one liberty: it merges with the key's next write, in the place of either.
    at = next((at for at, write in enumerate(rest) if write.key == first.key), None)
    if at is not None and rest[at].action == first.action != "insert":
        merged = first._replace(row=None, values=first.values | rest[at].values)
        yield from endings(table, [merged, *rest[:at], *rest[at + 1 :]], unique)
        if at:
            yield from endings(table, [*rest[:at], merged, *rest[at + 1 :]], unique)


def family_of(key):
    return key.split("-")[0]


def random_case(chance, actions):
    """A table's first rows, and the writes to it."""
    families = chance.choice([3, 40, 80])
    bad, unset = chance.choice([0, 0.01, 0.15]), chance.choice([0, 0.3])
    unique_values = chance.choice([4, 1000])
    table = {
        f"{family}-{n}": {"a": "old", "b": "old", "u": f"{family}-{n}"}
        for family in range(families)
        for n in range(3)
        if chance.random() < 0.4
    }
    order = [family for family in range(families) for _ in range(chance.randint(1, 7))]
    if chance.random() < 0.5:
        chance.shuffle(order)
    writes = []
    for row, family in enumerate(order, start=1):
        values = {
            "a": "bad" if chance.random() < bad else chance.choice(["x", "y", "old"]),
            "b": chance.choice(["x", "old"]),
            "u": f"{family}-{chance.randrange(unique_values)}",
        }
        values = {name: value for name, value in values.items() if chance.random() >= unset}
        writes.append(Write(row, chance.choice(actions), f"{family}-{chance.randrange(3)}", values))
    return table, writes


def run_through_faults(db, job, penstock, chance, rows):
    steps = ["--chunk-bytes", chance.choice([200, 1500, 100_000])]
    steps += ["--checkpoint-millis", chance.choice([0, 0, 5, 1000])]
    process = job.start(*steps)
    for goal in sorted(chance.randrange(rows) for _ in range(chance.randrange(4))):
        while process.poll() is None and db.count("journal") < goal // 2:
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.02))
        if chance.random() < 0.5 and db.kind != "sqlite":
            db.end_sessions()
            continue
        process.kill()
        process.wait()
        runs = penstock.json_lines("runs", "--json", exit=None)
        if runs and runs[0]["state"].startswith("FINISHED"):
            return runs[0]
        assert process.returncode < 0, process.communicate()
        process = job.start(*steps)
    return job.finish(process, exits=(0, 3))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_tables_end_as_if_rows_were_applied_one_at_a_time(db, job, penstock, seed):
    chance = random.Random(f"{db.kind} {seed}")
    actions, unique = ACTIONS[seed % len(ACTIONS)], chance.random() < 0.5
    before, writes = random_case(chance, actions)
    db.create("t", COLUMNS + " unique" * unique, [(k, *row.values()) for k, row in before.items()])
    db.create("journal", "n integer")
    records = [(w.row, w.action, w.key, *(w.values.get(name) for name in DEFAULTS)) for w in writes]
    penstock.write("in.csv", as_csv([("n", "action", "k", *DEFAULTS), *records]))
    common = {"key": "k", "object": "t"}
    sections = [
        section(a, "k", *map(optional, DEFAULTS), action=a, **common)
        | {"when": f"$src.fields.action == '{a}'"}
        for a in actions
    ]
    batch = chance.choice([{}, {}, {"enabled": False}, {"rows": chance.randint(1, 150)}])
    job.connect(*sections, section("journal", "n"), batch=batch)

    run = run_through_faults(db, job, penstock, chance, len(writes))

    assert db.sql("select n from journal order by n") == [(write.row,) for write in writes]
    after = {k: dict(zip(DEFAULTS, values, strict=True)) for k, *values in db.rows("t")}
    rejected = [failure["row"] for failure in job.failures()]
    families = defaultdict(list)
    for write in writes:
        families[family_of(write.key)].append(write)
    for family, its_writes in families.items():
        start, end = ({k: t[k] for k in t if family_of(k) == family} for t in (before, after))
        ending = (end, {write.row for write in its_writes} & set(rejected))
        serial = next(endings(start, its_writes, unique))
        allowed = ending in endings(start, its_writes, unique)
        assert allowed, f"from {start}\nby {its_writes}\ngot {ending}\nserial {serial}"

    totals = defaultdict(int)
    for counted in run["sections"]:
        counts = {name: int(count) for name, count in counted["counters"].items()}
        assert counts.pop("processed") == sum(counts.values()) == len(writes)
        for name, count in counts.items():
            totals[name] += count
    assert totals["rejected"] == len(rejected) == len(set(rejected))
    assert totals["skipped"] == len(writes) * (len(actions) - 1)
    assert totals["inserted"] - totals["deleted"] == len(after) - len(before) + len(writes)
