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

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")

FOR_EVER = 10_000_000  # the most sweeps that a call may take
NOISE = np.random.default_rng(2).random((40, 64, 200), np.float32)


def test_ctrl_c_stops_a_call_while_another_thread_runs(torso):
    body = hauberk.Body(torso[0])
    started = threading.Event()
    body.progress = lambda _: started.set()

    def press_ctrl_c():
        started.wait()
        signal.raise_signal(signal.SIGINT)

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


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize("kind", ["threads", pytest.param("fork", marks=needs_fork), "spawn"])
def test_workers_after_the_parent_has_used_its_threads(kind):
    make_pool = ThreadPoolExecutor
    if kind != "threads":
        make_pool = partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context(kind))
    work = partial(hauberk.surface, NOISE, threads=2)
    values = [0.9, 0.95, 0.99] * 2
    expected = [work(iso) for iso in values]
    with make_pool(2) as pool:
        for mesh, wanted in zip(pool.map(work, values, timeout=120), expected, strict=True):
            np.testing.assert_array_equal(mesh.triangles, wanted.triangles)


def in_child(work):
    """The exit code of a forked process that does `work`; None if it hangs."""
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(120)
    code = child.exitcode
    child.kill()
    return code


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@needs_fork
def test_a_fork_during_a_body_s_call_gives_an_error_and_one_between_calls_works(torso):
    body = hauberk.Body(torso[0], device="cpu", threads=2)
    handle = body.grab((0, -50, 40))
    started, forked = threading.Event(), threading.Event()

    def pause(_):
        started.set()
        forked.wait()
        raise InterruptedError

    def is_refused():
        with pytest.raises(RuntimeError, match="forked during a call"):
            body.reset()
        assert hauberk.threshold(NOISE, 0.5, device="cpu").sum() == (NOISE >= 0.5).sum()

    def drags():
        assert body.drag({handle: (0, 1, 0)}).reached == 1

    body.progress = pause
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(body.relax, FOR_EVER)
        started.wait()
        code = in_child(is_refused)
        forked.set()
        assert isinstance(call.exception(), InterruptedError)
    assert code == 0
    body.progress = None
    drags()
    assert in_child(drags) == 0


@pytest.mark.skipif("WINEPREFIX" in os.environ, reason="Dask's cluster never starts under Wine")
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
