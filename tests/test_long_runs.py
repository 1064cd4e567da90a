"""What may happen while a run is under way: signals, a second run, and someone watching."""

import contextlib
import os
import pty
import re
import signal

import pytest

from conftest import DAWDLE

ROWS = 1000
INPUT = "n\n" + "".join(f"{n}\n" for n in range(1, ROWS + 1))
OUTPUT = "n\n" + "".join(f"{n}\n" for n in range(1, ROWS + 1) if n % 10)
SLOW = f"""
secrets: {{pace: {{env: PACE}}}}
sections:
  - name: s
    fields:
      - to: n
        from: n
        script: |
          {DAWDLE}
          $ctx.info('saw ' + $src.val)
          if ($src.val.endsWith('0')) $ctx.error('round')
          $src.val
"""
SMALL_STEPS = ("--threads", 1, "--chunk-bytes", 16, "--checkpoint-millis", 0)


@pytest.fixture(autouse=True)
def slow_connection(penstock):
    penstock.connect(SLOW, INPUT)
    penstock.write("out.csv", "old")
    penstock.env["PACE"] = "fast"


def start_slowly(penstock, **options):
    # A shell starts background jobs with SIGINT ignored, and they pass that on.
    return penstock.start(
        *("run", "connection.yaml", *SMALL_STEPS),
        env={"PACE": "slow"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


def under_way(penstock, rows=15):
    """A process that has saved a checkpoint after at least so many rows."""
    process = start_slowly(penstock)

    def has_saved():
        runs = penstock.json_lines("runs", "--json", exit=None)
        return runs and int(runs[0]["sources"][0]["read"]) >= rows

    penstock.wait_until(has_saved, process)
    return process


def interrupt(penstock, how=signal.SIGKILL, rows=15):
    process = under_way(penstock, rows)
    process.send_signal(how)
    assert process.wait() == (-how if how == signal.SIGKILL else 1)
    (run,) = penstock.runs()
    assert run["state"] == "INTERRUPTED"
    assert penstock.read() == "old"
    return run


def assert_done_once(penstock, outcome):
    assert penstock.read() == OUTPUT
    assert outcome.counters == {"inserted": ROWS - ROWS // 10, "rejected": ROWS // 10}
    assert [failure["row"] for failure in penstock.failures()] == list(range(10, ROWS + 1, 10))
    assert [entry[2] for entry in penstock.script_log()] == [f"saw {n + 1}" for n in range(ROWS)]
    assert penstock.files() == {"connection.yaml", "in.csv", "out.csv"}


@pytest.mark.parametrize(
    "how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM], ids=lambda how: how.name
)
def test_an_interrupted_run_resumes(penstock, how):
    run = interrupt(penstock, how)
    outcome = penstock.run(exit=3)
    assert outcome.run["id"] == run["id"]
    resumed = f"resumed after {run['sources'][0]['read']} records"
    assert resumed in [entry["message"] for entry in penstock.log()]
    assert_done_once(penstock, outcome)


def test_a_run_survives_several_kills(penstock):
    rows = 0
    for _ in range(3):
        rows = int(interrupt(penstock, rows=rows + 8)["sources"][0]["read"])
    assert_done_once(penstock, penstock.run(exit=3))


def test_a_run_whose_staged_file_is_gone_starts_again(penstock):
    interrupt(penstock)
    (staged,) = penstock.files() - {"connection.yaml", "in.csv", "out.csv"}
    (penstock.folder / staged).unlink()
    assert_done_once(penstock, penstock.run(exit=3))


@pytest.mark.parametrize(
    ("what", "file"), [("source", "in.csv"), ("connection", "connection.yaml")]
)
def test_a_change_needs_restart(penstock, what, file):
    interrupt(penstock)
    penstock.write(file, penstock.read(file).replace("round", "ends in 0") + "\n")
    stderr = penstock.run(exit=1).stderr
    assert f"the {what} has changed" in stderr
    assert "--restart" in stderr
    assert penstock.read() == "old"
    assert_done_once(penstock, penstock.run("--restart", exit=3))
    assert [run["state"] for run in penstock.runs()] == ["FINISHED_WITH_ERRORS", "CANCELLED"]


def test_a_comment_is_not_a_change(penstock):
    run = interrupt(penstock)
    penstock.connect("# A note." + SLOW)
    assert penstock.run(exit=3).run["id"] == run["id"]


def test_a_second_run_is_refused_but_another_connection_runs(penstock):
    under_way(penstock)
    assert "already running" in penstock.run(exit=1).stderr
    assert "already running" in penstock.run("--restart", exit=1).stderr
    penstock.connect("name: other\ntarget: {file: {path: other.csv}}")
    penstock.run()
    assert [run["state"] for run in penstock.runs()] == ["FINISHED", "RUNNING"]


def test_a_terminal_shows_a_progress_bar(penstock):
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    process = start_slowly(penstock, stderr=terminal)
    shown = bytearray()

    def shows_bar():
        with contextlib.suppress(BlockingIOError):
            shown.extend(os.read(screen, 4096))
        return re.search(rb"\r\[[= ]+\] +\d+% +[1-9]\d* records", shown)

    try:
        penstock.wait_until(shows_bar, process)
    finally:
        os.close(screen)
        os.close(terminal)


def test_a_pipe_gets_no_progress_bar(penstock):
    process = under_way(penstock, rows=50)
    process.terminate()
    assert not re.search(rb"[\r\x1b]", process.communicate()[1])
