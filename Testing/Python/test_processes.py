"""Signals, threads and worker processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import SimpleITK as sitk

import hauberk

FOR_EVER = 10_000_000  # the most sweeps that a call may take
NOISE = np.random.default_rng(2).random((40, 64, 200), np.float32)


def test_ctrl_c_stops_a_call_while_another_thread_runs(torso):
    body = hauberk.Body(torso[0])
    started = threading.Event()
    body.progress = lambda _: started.set()

    def press_ctrl_c():
        started.wait()
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press_ctrl_c, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        body.relax(FOR_EVER)
    signal.signal(signal.SIGINT, previous)
    assert body.drag({body.grab((0, -50, 40)): (0, 1, 0)}).reached == 1


def test_a_callback_can_cancel_but_not_reenter(torso):
    body = hauberk.Body(torso[0])
    body.progress = lambda _: hauberk.threshold(NOISE, 0.5) is None or body.reset()
    with pytest.raises(RuntimeError, match="within one of its own calls"):
        body.relax(FOR_EVER)


def pools():
    yield ThreadPoolExecutor
    for method in ("fork", "spawn"):
        yield partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context(method))


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize("make_pool", list(pools()), ids=["threads", "fork", "spawn"])
def test_workers_after_the_parent_has_used_its_threads(make_pool):
    work = partial(hauberk.surface, NOISE, threads=2)
    values = [0.9, 0.95, 0.99] * 2
    expected = [work(iso) for iso in values]
    with make_pool(2) as pool:
        for mesh, wanted in zip(pool.map(work, values, timeout=120), expected, strict=True):
            np.testing.assert_array_equal(mesh.triangles, wanted.triangles)


def test_the_dask_example(root, torso, tmp_path):
    for number in (1, 2):
        image = sitk.GetImageFromArray(torso[0].array)
        image.SetSpacing((4, 4, 5 * number))
        sitk.WriteImage(image, tmp_path / f"{number}.nrrd")
    (tmp_path / "broken.nrrd").write_text("NRRD")
    example = root / "Wrapping/Python/examples/cohort.py"
    done = subprocess.run(
        [sys.executable, example, "1.nrrd", "broken.nrrd", "2.nrrd"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    rows = [line.split(",") for line in done.stdout.splitlines()]
    assert [row[0] for row in rows] == ["scan", "1.nrrd", "2.nrrd"]
    assert float(rows[1][1]) == pytest.approx(np.pi * 21 * 15 * 14 * 0.08, 0.02)
    assert float(rows[2][1]) == pytest.approx(2 * float(rows[1][1]), 1e-3)
    assert done.returncode == 1
    assert "broken.nrrd" in done.stderr
