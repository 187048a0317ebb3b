"""The lazy filters, in real `itk` pipelines."""

import gc
import weakref

import itk
import numpy as np
import pytest

import hauberk

Scan = itk.Image[itk.SS, 3]
Mask = itk.Image[itk.UC, 3]
COARSE = {"element_size": 12}


@pytest.fixture
def ct(torso):
    image = itk.image_from_array(torso[0].array)
    image.SetSpacing(torso[0].spacing)
    image.SetOrigin(torso[0].origin)
    return image


def passing(source, change=lambda voxels: voxels):
    """A filter that counts its runs, and makes only the region that it is asked for."""
    stage = itk.PyImageFilter[Scan, Scan].New(Input=itk.output(source))
    stage._SetSelf(stage)
    stage.runs, stage.change = 0, change

    def fill(own):
        own.runs += 1
        output = own.GetOutput()
        region = output.GetRequestedRegion()
        output.SetBufferedRegion(region)
        output.Allocate()
        corner, size = list(region.GetIndex())[::-1], list(region.GetSize())[::-1]
        part = tuple(slice(first, first + count) for first, count in zip(corner, size, strict=True))
        given = itk.array_view_from_image(own.GetInput(), update=False)
        itk.array_view_from_image(output, update=False)[...] = own.change(given[part])

    stage.SetPyGenerateData(fill)
    return stage


def voxels_of(stage):
    stage.Update()
    return itk.array_from_image(stage)


def runs_of(stage):
    runs = []
    stage.AddObserver(itk.StartEvent(), lambda: runs.append(1))
    return runs


def test_nothing_runs_until_a_later_filter_asks_and_then_only_after_a_change(ct, torso):
    first = passing(ct)
    mask = hauberk.ThresholdFilter(first, lower=300)
    runs = runs_of(mask)
    last = itk.StreamingImageFilter[Mask, Mask].New(mask, NumberOfStreamDivisions=4)
    last.UpdateOutputInformation()
    assert (first.runs, runs) == (0, [])
    assert tuple(last.GetOutput().GetOrigin()) == torso[0].origin
    for _ in range(2):
        np.testing.assert_array_equal(voxels_of(last), torso[0].array >= 300)
    assert (first.runs, len(runs)) == (1, 1)

    mask.set(lower=0, upper=100, inside=7)
    voxels = torso[0].array
    np.testing.assert_array_equal(voxels_of(last), 7 * (abs(voxels - 50) <= 50))
    first.change = lambda voxels: voxels + 100
    first.Modified()
    np.testing.assert_array_equal(voxels_of(last), 7 * (abs(voxels + 50) <= 50))
    assert (first.runs, len(runs)) == (2, 3)


@pytest.mark.parametrize("keep_grid", [False, True])
def test_the_deformed_image_is_the_function_s(ct, keep_grid):
    first = passing(ct)
    moved = hauberk.DeformFilter(first, keep_grid=keep_grid, **COARSE)
    last = itk.StreamingImageFilter[Scan, Scan].New(moved, NumberOfStreamDivisions=3)
    assert (first.runs, moved.body) == (0, None)
    sizes = set()
    for depth in (-24, 5):
        pull = (2, -52, 42), (0, depth, 0), 15
        moved.set(pull=pull)
        last.UpdateLargestPossibleRegion()
        body = moved.body
        last.Update()
        assert moved.body is body and body.reached == 1
        found = last.GetOutput()
        wanted = hauberk.deform(ct, pull=pull, **COARSE).image(keep_grid=keep_grid)
        np.testing.assert_array_equal(itk.array_from_image(found), itk.array_from_image(wanted))
        assert found.GetOrigin() == wanted.GetOrigin()
        assert not np.array_equal(itk.array_from_image(found), itk.array_from_image(ct))
        sizes.add(tuple(itk.size(found)))
    assert (first.runs, len(sizes)) == (1, 1 if keep_grid else 2)


def test_a_change_before_another_image_is_noticed(ct, torso):
    shifted = itk.image_from_array(np.pad(torso[0].array, ((0, 0), (0, 0), (3, 0))))
    shifted.SetSpacing(ct.GetSpacing())
    shifted.SetOrigin(np.subtract(torso[0].origin, (12, 0, 0)))
    first = passing(shifted)
    region = hauberk.ThresholdFilter(first, upper=500)
    mask = hauberk.ThresholdFilter(ct, lower=0, within=region)
    runs, voxels = runs_of(mask), torso[0].array
    for _ in range(2):
        np.testing.assert_array_equal(voxels_of(mask), abs(voxels - 250) <= 250)
    assert len(runs) == 1
    first.change = lambda voxels: voxels * 10
    first.Modified()
    np.testing.assert_array_equal(voxels_of(mask), voxels == 40)
    mask.set(within=None)
    np.testing.assert_array_equal(voxels_of(mask), voxels >= 0)


@pytest.mark.parametrize("keep_grid", [False, True])
def test_a_failure_names_its_cause_and_the_pipeline_goes_on(ct, keep_grid, capfd):
    moved = hauberk.DeformFilter(ct, pull=((900, 0, 0), (1, 0, 0)), keep_grid=keep_grid, **COARSE)
    last = itk.StreamingImageFilter[Scan, Scan].New(moved)
    for _ in range(2):
        with pytest.raises(ValueError, match="tissue"):
            moved.Update()
    capfd.readouterr()
    with pytest.raises(RuntimeError):
        passing(moved).Update()
    assert "tissue" in capfd.readouterr().err
    moved.set(pull=(), press={"left": 3})
    last.Update()
    assert moved.body.reached == 1


def test_a_segmentation_may_be_a_filter_and_the_work_is_done_once(ct):
    spine = hauberk.ThresholdFilter(passing(ct), lower=300)
    moved = hauberk.DeformFilter(ct, segmentation=spine, materials="uniform", **COARSE)
    moved.set(press={"left": 2})
    volumes = []
    for lower in (300, 80):
        spine.set(lower=lower)
        moved.Update()
        body = moved.body
        moved.Update()
        assert moved.body is body
        volumes.append(body.label_volumes()[1][0])
    voxels = itk.array_from_image(ct)
    assert volumes == pytest.approx([0.08 * (voxels >= lower).sum() for lower in (300, 80)], 0.01)


def test_a_modified_image_is_noticed_and_a_view_of_the_output_stays_valid(ct, torso):
    region = hauberk.threshold(ct, upper=500)
    mask = hauberk.ThresholdFilter(ct, lower=0, within=region)
    mask.Update()
    view = itk.array_view_from_image(mask)
    assert not view[torso[0].array == 700].any()
    itk.array_view_from_image(region)[...] = 1
    region.Modified()
    mask.Update()
    assert np.shares_memory(view, itk.array_view_from_image(mask))
    np.testing.assert_array_equal(view, torso[0].array >= 0)


def test_wrong_inputs_and_settings_are_refused_at_once(ct):
    with pytest.raises(TypeError, match="no setting 'lowr'"):
        hauberk.ThresholdFilter(ct, lowr=1)
    for given in (np.zeros((2, 2, 2)), itk.image_from_array(np.zeros((2, 2), np.uint8))):
        with pytest.raises(TypeError, match="3D"):
            hauberk.ThresholdFilter(given, lower=1)
    with pytest.raises(TypeError, match="cast the image"):
        hauberk.ThresholdFilter(itk.Image[itk.Vector[itk.F, 3], 3].New(), lower=1)


def test_the_output_outlives_a_filter_that_is_freed(ct, torso):
    mask = hauberk.ThresholdFilter(ct, lower=300, within=ct)
    mask.Update()
    output, gone = mask.GetOutput(), weakref.ref(mask)
    del mask
    gc.collect()
    ct.Modified()
    assert gone() is None and output.GetSource() is None
    np.testing.assert_array_equal(itk.array_from_image(output), torso[0].array >= 300)


def test_a_function_updates_a_filter_s_output_and_names_a_lost_filter(ct, torso):
    first = passing(ct)
    mask = hauberk.threshold(first.GetOutput(), 300)
    np.testing.assert_array_equal(itk.array_from_image(mask), torso[0].array >= 300)
    with pytest.raises(ValueError, match="keep the filter"):
        hauberk.threshold(hauberk.ThresholdFilter(ct, lower=0).GetOutput(), 1)
