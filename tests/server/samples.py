"""Connections and data that several test files use."""

import contextlib
import hmac
import sqlite3

from conftest import DAWDLE
from servers import wait_until

NUMBERS = "sections: [{name: s, fields: [{to: n, from: n, type: integer}]}]\n"
SQLITE = "{kind: System, name: db, sqlite: {path: db.sqlite}}\n---\n"
SMALL_STEPS = ("--chunk-bytes", 32, "--checkpoint-millis", 0)
ROWS = 1000
PACED = f"""
secrets: {{pace: {{file: pace}}}}
sections:
  - name: s
    fields:
      - to: n
        from: n
        type: integer
        script: |
          {DAWDLE}
          $src.val
"""
SIGNING = """
secrets: {key: %s}
sections:
  - name: s
    fields: [{to: n, from: n, script: "byte2hex(encodeMacSha256(secret('key'), $src.val))"}]
"""


def signed(key):
    """What SIGNING makes of `numbers(1)`."""
    return f"n\n{hmac.new(key.encode(), b'1', 'sha256').hexdigest()}\n"


def numbers(count):
    return "n\n" + "".join(f"{n}\n" for n in range(1, count + 1))


def connection(name="test", **settings):
    """In the API's JSON."""
    ends = {"source": {"file": {"path": "in.csv"}}, "target": {"file": {"path": "out.csv"}}}
    return {"name": name} | ends | settings


def sql(penstock, *statements):
    """Gives the last statement's rows."""
    path = penstock.folder / "db.sqlite"
    with contextlib.closing(sqlite3.connect(path, timeout=60)) as database, database:
        return [database.execute(statement).fetchall() for statement in statements][-1]


def records_read(run):
    return sum(int(source["read"]) for source in run["sources"])


def wait_for_checkpoint(http, run, beyond=0):
    wait_until(lambda: records_read(http.get(f"/api/runs/{run}")) > beyond)
    return run


def pause(http, run):
    http.post(f"/api/runs/{run}/pause")
    paused = http.watch(run)
    assert paused["state"] == "PAUSED"
    return paused


def cancel(http, run):
    http.post(f"/api/runs/{run}/cancel")
    wait_until(lambda: http.state(run) == "CANCELLED")
