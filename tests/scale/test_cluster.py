"""On a real cluster of two worker processes, bound to loopback."""

import os
import signal

import pytest
from distributed import Client, LocalCluster

from textkin import Scale, TextkinError
from textkin.scale import tiles
from textkin.scale.tasks import Runner, WorkFolder


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address="127.0.0.1:0",
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


def test_jobs_equal_those_in_memory(same, tables, client, tmp_path, monkeypatch):
    """One test, so that a parallel run of the tests starts one cluster."""
    same("match", tables, Scale(cluster=client), on="name:2,city", k=2)
    same("score", tables[:1], Scale(cluster=client.scheduler.address), columns="name,city", method="tfidf")

    unseen = Runner(WorkFolder(tmp_path / "absent", ""), client, None)
    with pytest.raises(TextkinError, match="A worker cannot see"):
        list(unseen.map(dict, {}, [()]))

    search, killed, ours = tiles._search_tile, tmp_path / "killed", os.getpid()

    def dying_once(job, *arguments):
        found = search(job, *arguments)
        try:
            killed.touch(exist_ok=False)
        except FileExistsError:
            return found
        assert os.getpid() != ours
        return os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(tiles, "_search_tile", dying_once)
    same("dedupe", tables[:1], Scale(cluster=client), block_on="city", threshold=0.4)
    assert killed.exists()
