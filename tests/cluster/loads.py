"""Connections that copy numbered rows without a key, so that a loss, repeat or swap shows."""

import base64
import json

from conftest import counters_of
from databases.jobs import field, file, lines, section
from servers import wait_until

SMALL_STEPS = ("--chunk-bytes", 500, "--checkpoint-millis", 50)
UNDER_WAY = ("QUEUED", "RUNNING", "INTERRUPTED")


def processed(run):
    return sum(int(s["counters"]["processed"]) for s in run.get("sections", []))


def numbered(numbers):
    return lines("n,note", *(f"{n},note {n}" for n in numbers))


class Load:
    """Its script rejects every 101st number, and turns a loop `effort` times for each row."""

    def __init__(self, cluster, penstock, name, rows, effort=0, systems=(), **settings):
        self.cluster = cluster
        self.penstock = penstock
        self.name = name
        self.rows = rows
        script = f"""
            if (Integer:parseInt($src.val) % 101 == 0) $ctx.error('a multiple of 101')
            var sum = 0
            for (var i = 0; i < {effort}; i++) sum = (sum + i) % 7
            $src.val"""
        fields = [{"to": "run", "script": "$ctx.run"}, field("n", script=script), "note"]
        connection = {"name": name, "source": file(f"{name}.csv")}
        connection |= {"sections": [section(name, *fields)], **settings}
        penstock.write(f"{name}.csv", numbered(range(1, rows + 1)))
        penstock.write(f"{name}.yaml", "\n---\n".join(map(json.dumps, [*systems, connection])))
        penstock("apply", f"{name}.yaml", env=cluster.client_env)

    def rejects(self, n):
        return n % 101 == 0

    def start(self, numbers=None, api=None, **request):
        """Gives the id of a new run: of the source, or of a payload with these numbers."""
        if numbers is not None:
            request["payload"] = base64.b64encode(numbered(numbers).encode()).decode()
        return (api or self.cluster.api).post("/api/runs", connection=self.name, **request)["id"]

    def start_and_get_under_way(self):
        run = self.start()
        self.await_progress(run)
        return run

    def get(self, run):
        return self.cluster.api.get(f"/api/runs/{run}")

    def state(self, run):
        return self.get(run)["state"]

    def ask(self, verb, run):
        self.cluster.api.post(f"/api/runs/{run}/{verb}")

    def await_progress(self, run):
        """Waits for a further checkpoint, which must not be the last."""
        before = processed(self.get(run))

        def moved():
            now = self.get(run)
            assert now["state"] in UNDER_WAY, now
            return processed(now) > before

        wait_until(moved, f"progress of {run}")

    def await_rest(self, run):
        """Gives the run once it has ended or is paused."""
        wait_until(lambda: self.state(run) not in UNDER_WAY, f"the end of {run}")
        return self.get(run)

    def await_log(self, run, text):
        def logged():
            entries = self.cluster.api.items(f"/api/runs/{run}/logs", "entries")
            return any(text in entry["message"] for entry in entries)

        wait_until(logged, f"{text} in the log of {run}")

    def failed_rows(self, run):
        failures = self.cluster.api.items("/api/failures", "failures", run=run)
        return [int(json.loads(failure["record"])["n"]) for failure in failures]

    def check_accounts(self, run, count):
        """The counters and the failure queue cover just the first rows. Gives those to write."""
        rejected = [n for n in range(1, count + 1) if self.rejects(n)]
        counts = {"inserted": count - len(rejected), "rejected": len(rejected)}
        found = self.get(run)
        assert counters_of(found) == {self.name: {k: v for k, v in counts.items() if v}}
        assert int(found["failures"]) == len(rejected)
        assert self.failed_rows(run) == rejected
        return [(n, f"note {n}") for n in range(1, count + 1) if not self.rejects(n)]

    def check_whole(self, run):
        """Waits for the run, which must leave every row once and in order."""
        ended = self.await_rest(run)
        assert ended["state"] == ("FINISHED_WITH_ERRORS" if self.rows > 100 else "FINISHED"), ended
        assert [int(source["read"]) for source in ended["sources"]] == [self.rows]
        assert self.written(run) == self.check_accounts(run, self.rows)


class FileLoad(Load):
    def __init__(self, cluster, penstock, name, rows, **options):
        self.output = f"{name}/out.csv"
        super().__init__(cluster, penstock, name, rows, target=file(self.output), **options)

    def written(self, run):
        rows = [line.split(",") for line in self.penstock.read(self.output).splitlines()[1:]]
        assert {row[0] for row in rows} == {run}
        return [(int(n), note) for _, n, note in rows]

    def files(self):
        """The output and whatever is staged beside it."""
        return {name for name in self.penstock.files() if name.startswith(f"{self.name}/")}

    def speed_up(self):
        """Only a table can; a file's pace is that of the script."""


class TableLoad(Load):
    """Its table refuses every 997th number, and if `slow` sleeps for each row until `speed_up`."""

    def __init__(self, cluster, penstock, db, name, rows, slow=False, **options):
        self.db = db
        db.create(name, "arrival {serial}, run text, n integer check (n % 997 <> 0), note text")
        if slow:
            db.create("pace", "seconds float", [(0.005,)])
            db.trigger("before insert", name, "perform pg_sleep(seconds) from pace; return new;")
        options["systems"] = [{"kind": "System", "name": "db", "postgres": {"url": db.url}}]
        super().__init__(cluster, penstock, name, rows, target={"system": "db"}, **options)

    def rejects(self, n):
        return super().rejects(n) or n % 997 == 0

    def written(self, run):
        return self.db.sql(f"select n, note from {self.name} where run = ? order by arrival", run)

    def speed_up(self):
        self.db.sql("delete from pace")
