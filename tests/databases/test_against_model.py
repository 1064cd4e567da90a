"""Whatever the batch size and the faults, tables end as if rows were applied one at a time.

Keys come in small families that share no key and no unique value, so each family can be checked
alone against every way in which its rows might have been merged. MODEL_SEEDS=500 tries more cases.
"""

import os
import random
import time
from collections import Counter, defaultdict
from typing import NamedTuple

import pytest

from conftest import counters_of

from .jobs import as_csv, only, optional, section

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


# Enough rows that upserts guess at new keys, and that PostgreSQL is asked for the rows' places.
MANY = 40_000
IN_SETS = only("postgres", "mysql")  # The others take one row at a time.
KEYS = pytest.mark.parametrize("key", ["k", "part k"], ids=["simple", "compound"])


class LargeTable:
    """The table `t`, and a dictionary of what it should hold."""

    def __init__(self, db, job, key):
        self.db, self.job, self.key = db, job, key
        index = key.replace(" ", ", ")
        db.create("t", f"k integer, part varchar(9), v varchar(9), primary key ({index})")
        self.model = {}

    def key_of(self, n):
        """In a compound key, neither column is unique."""
        return (n, "p") if self.key == "k" else (n // 3, f"p,{n % 3}")

    def section(self, action="upsert", **settings):
        return section(
            action, "k", "part", "v", key=self.key, action=action, object="t", **settings
        )

    def csv(self, writes):
        return as_csv([("k", "part", "v"), *((*self.key_of(n), v) for n, v in writes)])

    def apply(self, writes):
        """Gives the counts of upserts, where the value `drop` deletes."""
        counts = Counter()
        for n, v in writes:
            old = self.model.pop(self.key_of(n), None)
            if v == "drop":
                counts["deleted" if old else "unchanged"] += 1
            else:
                counts["unchanged" if old == v else "updated" if old else "inserted"] += 1
                self.model[self.key_of(n)] = v
        return dict(counts)

    def write(self, writes, action="upsert"):
        """Gives the run's counters and the model's."""
        self.job.connect(self.section(action), batch={"rows": 2000})
        counts = self.job.run(self.csv(writes)).counters, self.apply(writes)
        self.check()
        return counts

    def fill(self):
        found, expected = self.write([(n, "old") for n in range(MANY)])
        assert found == expected

    def check(self):
        rows = self.db.sql("select k, part, v from t")
        assert {(*key, v) for key, v in self.model.items()} ^ set(rows) == set()


@IN_SETS
@KEYS
def test_a_large_upsert_of_new_keys_then_old_ones(db, job, key):
    table = LargeTable(db, job, key)
    table.fill()
    old = random.Random(1).sample(range(MANY), MANY)
    order = [*range(-9000, 0), *old[:25_000], *range(MANY, MANY + 15_000), *old[25_000:]]
    found, expected = table.write([(n, "old" if n % 5 else "new") for n in order])
    assert found == expected


@IN_SETS
@KEYS
def test_a_large_upsert_with_repeated_keys(db, job, key):
    table = LargeTable(db, job, key)
    chance = random.Random(1)
    repeats = [(chance.randrange(MANY // 2), chance.choice("xy")) for _ in range(MANY)]
    for writes in ([(n, "x") for n in range(MANY // 3)] + repeats, repeats[::-1]):
        found, expected = table.write(writes)
        assert found.get("inserted") == expected.get("inserted")


@IN_SETS
@KEYS
def test_a_large_delete(db, job, key):
    table = LargeTable(db, job, key)
    table.fill()
    chosen = random.Random(1).sample(range(MANY + 5000), 30_000)
    found, expected = table.write([(n, "drop") for n in chosen + chosen[:5000]], "delete")
    assert found["deleted"] == expected["deleted"]


@only("postgres")
def test_a_second_section_changes_a_large_table_meanwhile(db, job):
    table = LargeTable(db, job, "k")
    table.fill()
    writes = []
    for n in range(MANY // 2):
        writes += [(n, "old")] + [(n + 100, "drop")] * (n % 500 == 0)
    job.connect(
        table.section(when="$src.fields.v != 'drop'"),
        table.section("delete", when="$src.fields.v == 'drop'"),
    )
    counts = job.run(table.csv(writes)).sections
    assert counts["upsert"]["inserted"] == table.apply(writes)["inserted"]
    table.check()


@only("postgres")
@KEYS
@pytest.mark.parametrize("moves_all", [False, True], ids=["some", "all"])
def test_another_session_moves_rows_of_a_large_table(db, job, penstock, key, moves_all):
    table = LargeTable(db, job, key)
    table.fill()
    db.create("gate", "v text unique")
    writes = [(n, "gate" if n == MANY // 2 else "old") for n in range(MANY)]
    job.connect(section("gate", "v", when="$src.fields.v == 'gate'"), table.section())
    penstock.write("in.csv", table.csv(writes))
    ahead = table.key_of(30_000)[0]
    with db.transaction() as other:
        other.sql("insert into gate values ('gate')")
        process = job.start("--chunk-bytes", 20_000, "--checkpoint-millis", 0)
        penstock.wait_until(db.someone_waits, process)
        db.sql(f"delete from t where k >= {ahead} and mod(k, 7) = 0")
        db.sql(f"update t set v = 'other' where k >= {ahead} and mod(k, 7) = 1")
        db.sql(f"update t set k = -k where k >= {ahead} and mod(k, 7) = 2")
        if moves_all:  # Each place then holds another key.
            db.sql("create index backwards on t (k desc); cluster t using backwards")
        table.model = {(k, part): v for k, part, v in db.sql("select k, part, v from t")}
    assert counters_of(job.finish(process))["upsert"] == table.apply(writes)
    table.check()
