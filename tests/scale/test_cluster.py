"""A real Dask cluster, on the loopback interface only."""

import os
import signal
import time
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import isatool
from isatool.engine.batch.builder import open_builder
from isatool.toolchain.resolve import resolve

pytestmark = pytest.mark.slow


MESAS = {"left": "mesa-22.3", "right": "mesa-25.0"}


@pytest.fixture
def cluster(empty_cache):
    # With no dashboard, the scheduler still serves its health over HTTP.
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as started:
        yield started


def test_a_worker_that_is_killed_midway_loses_no_row(cluster, shader, write, empty_cache, monkeypatch):
    write("include/gain.h", "#define GAIN 2\n")
    head = '#extension GL_GOOGLE_include_directive : require\n#include "../include/gain.h"'
    for number in range(16):
        shader(f"k/{number}.comp", f"x[i] *= GAIN + {number}.5;", head)
    shader("k/bad.comp", "nonsense;")
    with Client(cluster, set_as_default=False) as client, ThreadPoolExecutor(1) as thread:
        pids = client.run(os.getpid)
        running = thread.submit(isatool.corpus, "k", **MESAS, cluster=cluster.scheduler_address)
        busy = []
        while not running.done() and not (busy and len(list(empty_cache.glob("compiled/*/*"))) >= 6):
            busy = [address for address, tasks in client.processing().items() if tasks]
            time.sleep(0.02)
        assert not running.done()
        os.kill(pids[busy[0]], signal.SIGKILL)
        remote = running.result()
    assert (remote.summary.compiled, remote.summary.failed) == (34, 1)

    monkeypatch.setenv("ISATOOL_NO_COMPILE_CACHE", "1")
    assert remote.rows == isatool.corpus("k", **MESAS).rows

    monkeypatch.setenv("INTEL_SIMD_DEBUG", "cs8")
    with pytest.raises(isatool.EnvironmentFailure, match="same toolchain and variables"):
        isatool.corpus("k", **MESAS, cluster=cluster.scheduler_address)


def test_a_worker_with_another_build_at_the_same_path_is_refused(cluster, shader, monkeypatch):
    shader("k/a.comp")
    sides = {"left": "mesa-22.3", "right": str(resolve("mesa-22.3", "mesa").library)}
    assert isatool.corpus("k", **sides, cluster=cluster.scheduler_address).summary.failed == 0
    shader("k/b.comp")
    # The workers share this machine's files, so a rebuild here is played by its hash.
    monkeypatch.setattr("isatool.engine.batch.builder.own_build_hash", lambda _: "rebuilt")
    with pytest.raises(isatool.EnvironmentFailure, match="not the build that is here"):
        isatool.corpus("k", **sides, cluster=cluster.scheduler_address)


def test_no_thread_waits_for_ever_on_a_job_that_its_executor_dropped():
    dropped, thread = Future(), ThreadPoolExecutor(1)
    with open_builder(60, executor=thread) as builder:
        waiting = thread.submit(builder._result, dropped)
    try:
        assert isinstance(waiting.exception(timeout=60), CancelledError)
    finally:
        dropped.set_result(None)
        thread.shutdown()
