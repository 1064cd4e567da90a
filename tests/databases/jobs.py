"""Short ways to write connections and their input."""

import csv
import io
import json

import pytest
import yaml

from conftest import DAWDLE
from servers import PATIENCE_SECONDS

from .clients import in_order

KINDS = ["postgres", "mysql", "sqlite", "odbc"]
SMALL_STEPS = ("--chunk-bytes", 64, "--checkpoint-millis", 0)


def only(*kinds):
    """Limits a test to these kinds of system."""
    return pytest.mark.kinds(*kinds)


on_servers = only("postgres", "mysql", "odbc")
on_any_one = only("sqlite")  # For what does not depend on the system.


def field(to, source=None, **settings):
    return {"to": to, "from": source or to} | settings


def optional(name):
    """A field that an empty cell leaves unset."""
    return field(name, when="not empty($src.val)")


def paced(name, after=0):
    """A whole-number field whose values past `after` take long to map while PACE is `slow`."""
    script = f"""
        if (Integer:parseInt($src.val) > {after}) {{
          {DAWDLE}
        }}
        $src.val"""
    return field(name, script=script)


def section(name, *fields, key=None, **settings):
    """A field that is just a name is copied; `key` is names with spaces between them."""
    settings = {"name": name} | settings
    if key:
        settings["key"] = key.split()
    if fields:
        settings["fields"] = [field(f) if isinstance(f, str) else f for f in fields]
    return settings


def table(name, system="db", **settings):
    """A source."""
    origin = {"system": system} if isinstance(system, str) else {"systems": system}
    return origin | {"sql": {"table": name}} | settings


def query(text, system="db", **settings):
    return {"system": system, "sql": {"query": text}} | settings


def file(path):
    return {"file": {"path": path}}


def lines(*texts):
    return "".join(f"{text}\n" for text in texts)


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\r\n").writerows(rows)
    return text.getvalue()


def from_csv(text):
    return [tuple(row) for row in csv.reader(io.StringIO(text, newline=""))]


class Scale:
    """Repeats a small case, with each copy's number in place of `#`.

    One copy is written row by row, and many take the set-based statements.
    """

    def __init__(self, copies):
        self.copies = copies

    def repeat(self, rows):
        return [
            tuple(v.replace("#", f"{copy:03}") if isinstance(v, str) else v for v in row)
            for copy in range(self.copies)
            for row in rows
        ]

    def csv(self, header, *records):
        return lines(header, *(text for (text,) in self.repeat([(r,) for r in records])))

    def rows(self, *rows):
        return in_order(self.repeat(rows))

    def counts(self, **counts):
        return {name: count * self.copies for name, count in counts.items()}


class Job:
    """Writes and runs connection.yaml, by default from in.csv to the system `db`."""

    def __init__(self, penstock, databases):
        self.penstock = penstock
        self.databases = databases

    def systems(self):
        for database in self.databases:
            self.penstock.env |= database.variables()
        return [{"kind": "System", "name": d.name} | d.settings() for d in self.databases]

    def write(self, name, documents):
        # Through JSON, so that a value that is used twice does not become a YAML alias.
        documents = json.loads(json.dumps(documents))
        self.penstock.write(name, yaml.safe_dump_all(documents, sort_keys=False))

    def connect(self, *sections, **settings):
        connection = {"name": "test", "source": file("in.csv"), "target": {"system": "db"}}
        if sections:
            connection["sections"] = sections
        if "secret('pace')" in json.dumps(sections):
            connection["secrets"] = {"pace": {"env": "PACE"}}
            self.penstock.env["PACE"] = "fast"
        self.write("connection.yaml", [*self.systems(), connection | settings])

    def run(self, input=None, *args, **options):
        if input is not None:
            self.penstock.write("in.csv", input)
        return self.penstock.run(*args, **options)

    def start(self, *args, slowly=False):
        env = {"PACE": "slow"} if slowly else {}
        return self.penstock.start("run", "connection.yaml", "--json", *args, env=env)

    @staticmethod
    def finish(process, exits=(0,)):
        """Waits for a started run, and gives what it printed."""
        stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
        assert process.returncode in exits, stderr.decode()
        return json.loads(stdout) if stdout else {}

    def rerun(self, *args, run="last", **options):
        outcome = self.penstock("rerun", run, "--json", *args, **options)
        if outcome.stdout:
            outcome.run = json.loads(outcome.stdout)
        return outcome

    def rerun_failed(self, *args, **options):
        """Runs the failures again, under the connection as it is now."""
        return self.rerun("--failed", "--connection", "connection.yaml", *args, **options)

    def output(self, name="out.csv"):
        """A CSV file's records, without its header."""
        return from_csv(self.penstock.read(name))[1:]

    def json_output(self, name="out.jsonl"):
        return [json.loads(line) for line in self.penstock.read(name).splitlines()]

    def failures(self, *args):
        return self.penstock.failures("--limit", 100_000, *args)

    def failed(self, column):
        """That column of each record in the failure queue, as rows."""
        return in_order((failure["record"][column],) for failure in self.failures())

    def refused(self, *args, input=None):
        """Runs a connection that must fail as a whole, and gives its message."""
        outcome = self.run(input, *args, exit=None)
        assert outcome.exit in (1, 2), outcome.stderr
        assert self.penstock.json_lines("failures", "list", "--json", exit=None) == []
        assert len(outcome.stderr.splitlines()) < 15, outcome.stderr
        return outcome.stderr
