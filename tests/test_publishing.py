"""A target file is replaced whole or not at all, and stays the file that its owner set up."""

import os
import resource
import stat

import pytest


def test_a_full_disk_leaves_the_old_output(penstock):
    limit = 1 << 20
    penstock.connect(input="text\n" + ("x" * 999 + "\n") * 3000)
    penstock.write("out.csv", "old")
    outcome = penstock.run(
        exit=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert "out.csv" in outcome.stderr
    assert outcome.run["state"] == "FAILED"
    assert "inserted" not in outcome.counters
    assert penstock.read() == "old"
    assert penstock.files() == {"connection.yaml", "in.csv", "out.csv"}
    assert penstock.run().counters == {"inserted": 3000}


def test_a_late_error_leaves_the_old_output_of_every_section(penstock):
    penstock.connect(
        "target: {file: {path: '{section}.csv'}}\nsections: [{name: a}, {name: b}]",
        "n\n" + "1\n" * 50 + '"open',
    )
    penstock.write("a.csv", "old")
    penstock.run("--chunk-bytes", 16, "--checkpoint-millis", 0, exit=1)
    assert penstock.read("a.csv") == "old"
    assert penstock.files() == {"connection.yaml", "in.csv", "a.csv"}


def test_a_reader_of_the_old_output_sees_it_whole(penstock):
    penstock.connect(input="n\n1\n")
    with penstock.write("out.csv", "old").open() as reader:
        penstock.run()
        assert reader.read() == "old"
    assert penstock.read() == "n\n1\n"


def test_a_file_may_be_its_own_target(penstock):
    penstock.connect("target: {file: {path: in.csv}}", "a;b\n1;2\n")
    penstock.run()
    assert penstock.read("in.csv") == "a,b\n1,2\n"


@pytest.mark.parametrize("mode", [0o600, 0o664], ids=oct)
def test_a_replaced_file_keeps_its_permissions(penstock, mode):
    penstock.connect(input="n\n1\n")
    output = penstock.write("out.csv", "old")
    output.chmod(mode)
    penstock.run(umask=0o022)
    assert stat.S_IMODE(output.stat().st_mode) == mode


def test_a_new_file_follows_the_umask_and_the_state_folder_is_private(penstock):
    penstock.connect(input="n\n1\n")
    penstock.run(umask=0o027)
    assert stat.S_IMODE((penstock.folder / "out.csv").stat().st_mode) == 0o640
    assert stat.S_IMODE((penstock.folder / ".penstock").stat().st_mode) == 0o700


@pytest.mark.parametrize("exists", [True, False])
def test_a_symbolic_link_is_followed_and_kept(penstock, exists):
    penstock.connect(input="n\n1\n")
    if exists:
        penstock.write("share/real.csv", "old")
    link = penstock.folder / "out.csv"
    link.symlink_to("share/real.csv")
    penstock.run()
    assert link.is_symlink()
    assert penstock.read("share/real.csv") == "n\n1\n"


def test_a_named_pipe_is_written_and_kept(penstock):
    penstock.connect(input="n\n1\n")
    path = penstock.folder / "out.csv"
    os.mkfifo(path)
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        penstock.run()
        assert pipe.read() == b"n\n1\n"
    assert path.is_fifo()


def test_two_sections_cannot_share_a_file_through_a_link(penstock):
    penstock.connect(
        "target: {file: {path: '{section}.csv'}}\nsections: [{name: a}, {name: b}]", "n\n1\n"
    )
    (penstock.folder / "b.csv").symlink_to("a.csv")
    assert "a.csv" in penstock.run(exit=1).stderr
