"""Added replicas take a share of the work, and no run holds up another."""

from databases.jobs import file
from servers import wait_until

from .loads import SMALL_STEPS, FileLoad, TableLoad, numbered


def chunks(replicas):
    return [replica.metric("penstock_chunks_total", stage=replica.service) for replica in replicas]


def all_take_part(replicas, work):
    before = chunks(replicas)
    work()
    return all(now > then for now, then in zip(chunks(replicas), before, strict=True))


def add_extractor_and_loader(cluster, penstock):
    """Gives the old and the new replicas, once one handful of runs has been shared by them all."""
    load = FileLoad(cluster, penstock, "small", rows=1)
    load.check_whole(load.start())
    cluster.add("extractor")
    cluster.add("loader")
    replicas = cluster.of("extractor") + cluster.of("loader")

    def several_runs():
        for _ in range(8):
            load.check_whole(load.start())

    wait_until(lambda: all_take_part(replicas, several_runs), "the runs to be shared")
    return replicas


def test_a_transformer_added_during_a_run_takes_a_share_of_it(db, new_cluster, penstock):
    cluster = new_cluster(*SMALL_STEPS)
    load = TableLoad(cluster, penstock, db, "numbers", rows=6000, slow=True)
    run = load.start_and_get_under_way()
    added = cluster.add("transformer")
    wait_until(lambda: chunks([added]) != [0], "a chunk for the new transformer")
    assert load.state(run) == "RUNNING"
    assert all_take_part(
        cluster.of("transformer"), lambda: (load.speed_up(), load.check_whole(run))
    )


def test_added_extractors_and_loaders_take_a_share_of_runs_and_of_parts(db, cluster, penstock):
    replicas = add_extractor_and_loader(cluster, penstock)
    parts = 16
    for part in range(parts):
        penstock.write(f"parts/{part:02}.csv", numbered(range(part * 5 + 1, part * 5 + 6)))
    source = file("parts/*.csv")
    load = TableLoad(cluster, penstock, db, "numbers", rows=0, source=source, parallel=parts)

    def one_run():
        run = load.start()
        assert load.await_rest(run)["state"] == "FINISHED"
        assert sorted(db.sql("select n, note from numbers")) == load.check_accounts(run, parts * 5)

    assert all_take_part(replicas, one_run)


def test_a_small_run_passes_a_huge_one_and_a_stalled_one(db, new_cluster, penstock):
    cluster = new_cluster(*SMALL_STEPS)
    huge = FileLoad(cluster, penstock, "huge", rows=200_000, effort=10_000)
    stalled = TableLoad(cluster, penstock, db, "stalled", rows=2000)
    small = TableLoad(cluster, penstock, db, "small", rows=1)
    with db.transaction() as other:
        other.sql("lock table stalled in exclusive mode")
        stalled_run = stalled.start()
        wait_until(db.someone_waits, "the stalled run to reach its table")
        huge_run = huge.start_and_get_under_way()
        for _ in range(5):
            small.check_whole(small.start())
        huge.await_progress(huge_run)
        assert stalled.state(stalled_run) == "RUNNING"
        huge.ask("cancel", huge_run)
    stalled.check_whole(stalled_run)
