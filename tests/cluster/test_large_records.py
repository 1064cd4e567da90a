"""Records past Kafka's limit of 1 MB a message. They are random, so compression cannot help."""

import json
import random

import pytest

from databases.jobs import lines

from .loads import FileLoad, TableLoad

LARGE = random.Random(1).randbytes(3 << 20).hex()


@pytest.mark.parametrize("target", ["table", "file"])
def test_a_large_record_is_written_or_rejected_whole(db, cluster, penstock, target):
    if target == "table":
        load = TableLoad(cluster, penstock, db, "numbers", rows=0)
    else:
        load = FileLoad(cluster, penstock, "numbers", rows=0)
    penstock.write("numbers.csv", lines("n,note", "1,a", f"2,{LARGE}", f"101,{LARGE}", "3,b"))
    run = load.start()
    assert load.await_rest(run)["state"] == "FINISHED_WITH_ERRORS"

    def short(text):  # Keeps a failure's report readable.
        return text.replace(LARGE, "LARGE")[:100]

    assert [(n, short(note)) for n, note in load.written(run)] == [(1, "a"), (2, "LARGE"), (3, "b")]
    (failure,) = cluster.api.items("/api/failures", "failures", run=run)
    assert json.loads(short(failure["record"])) == {"n": "101", "note": "LARGE"}


def test_a_blob_that_cannot_be_stored_is_logged_and_tried_again(cluster, penstock):
    load = FileLoad(cluster, penstock, "numbers", rows=0)
    penstock.write("numbers.csv", lines("n,note", f"1,{LARGE}"))
    obstacle = cluster.folder / "blobs/bus"
    obstacle.parent.mkdir(exist_ok=True)
    obstacle.touch()
    run = load.start()
    load.await_log(run, str(obstacle))
    obstacle.unlink()
    assert load.await_rest(run)["state"] == "FINISHED"
    assert [(n, len(note)) for n, note in load.written(run)] == [(1, len(LARGE))]
