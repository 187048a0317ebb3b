"""The elastic model through Python and the command."""

import numpy as np
import pytest
import SimpleITK as sitk

import hauberk

RUBBER = {"version": 1, "materials": [{"modulus_kpa": 12, "poisson": 0.499}]}


@pytest.fixture
def bar():
    """3 by 3 voxels of 2 mm, with label 2 at its foot and 3 at its head."""
    labels = np.ones((32, 3, 3), np.uint8)
    labels[0], labels[-1] = 2, 3
    return hauberk.Volume(labels, (2, 2, 2))


def stretch(bar, by, **options):
    pulls = {2: (0, 0, 0), 3: (0, 0, by)}
    return hauberk.deform(bar, segmentation=bar, materials=RUBBER, pull_label=pulls, **options)


def test_a_stretched_bar_has_the_stress_and_force_of_rubber(bar):
    body = stretch(bar, 24)
    along = body.displacement().array[:, 1, 1, 2]
    ratio = 1 + (along[18] - along[13]) / 10
    stress = 12 / 2.998 * (ratio**2 - 1 / ratio)
    assert body.stress().array[16] == pytest.approx(stress, rel=0.01)
    assert body.result.forces_n[1] == pytest.approx((0, 0, stress / ratio * 0.036), abs=0.002)
    assert body.result.forces_n[0] == pytest.approx(np.negative(body.result.forces_n[1]), abs=0.002)
    assert abs(body.result.volume_change_ml) < 0.005
    moved, most = body.label_motions()[1]
    assert moved == pytest.approx((0, 0, 12), abs=0.05) and 23 < most < 24


def test_relaxing_chooses_chainmail_which_refuses_what_it_lacks(bar):
    assert stretch(bar, 6).result.model == "elastic"
    for keys in [{"relax": "settle"}, {"model": "chainmail"}]:
        result = stretch(bar, 6, **keys).result
        assert (result.model, result.forces_n) == ("chainmail", {})
        assert result.volume_change_ml == pytest.approx(6 * 0.036, rel=0.01)
    needs = {"gravity": (0, 0, 1), "swell": {1: 2}, "modulus": bar, "frames": 2}
    for key, value in (needs | {"turn_label": {3: ((0, 0, 1), 5)}}).items():
        with pytest.raises(ValueError, match="needs the elastic model"):
            stretch(bar, 6, relax=2, **{key: value})
    with pytest.raises(ValueError, match="relaxing is ChainMail's"):
        stretch(bar, 6, relax=2, model="elastic")
    with pytest.raises(ValueError, match="stress needs the elastic model"):
        stretch(bar, 6, relax=2).stress()


def test_frames_are_even_shares_of_the_whole_load(bar):
    turn = hauberk.Turn((0, 0, 1), 60, centre=(0, 0, 0))
    options = {"turn_label": {3: turn}, "swell": {1: 1.3}, "gravity": (2, 0, 0)}
    frames = []
    body = stretch(
        bar, 12, frames=3, on_frame=lambda now: frames.append(now.displacement().array), **options
    )
    third = {
        "turn_label": {3: turn._replace(degrees=20)},
        "swell": {1: 1.1},
        "gravity": (2 / 3, 0, 0),
    }
    assert len(frames) == 3 and body.reached == 1
    assert frames[0] == pytest.approx(stretch(bar, 4, **third).displacement().array, abs=0.03)
    assert frames[2] == pytest.approx(stretch(bar, 12, **options).displacement().array, abs=0.06)
    assert frames[2][-1, 0, 1] == pytest.approx((-1, 3**0.5, 12), abs=1e-3)


def test_a_slender_bar_that_swells_and_twists_always_finds_its_equilibrium(bar):
    """Its first step crumples it, in a way that the last bit of the load decides."""
    turn = hauberk.Turn((0, 0, 1), 60, centre=(0, 0, 0))
    options = {"turn_label": {3: turn}, "swell": {1: 1.3}, "gravity": (2, 0, 0)}
    for by in np.arange(12, 12.08, 0.01):
        whole, shared = (stretch(bar, by, frames=frames, **options) for frames in (1, 3))
        assert whole.reached == shared.reached == 1
        assert abs(whole.displacement().array - shared.displacement().array).max() < 0.07


def test_a_live_drag_stays_near_equilibrium(bar):
    block = hauberk.Volume(np.tile(bar.array[np.r_[:11, 31]], (1, 3, 3)), (4, 4, 4))
    body = hauberk.Body(block, segmentation=block, materials="uniform")
    body.hold(label=2)
    head = body.hold(label=3)
    assert body.keeps_up
    for _ in range(10):
        frame = body.approach({head: (0.3, 0, 1)})
    rough = body.displacement().array
    settled = body.balance()
    assert frame.reached == 1 and rough == pytest.approx(body.displacement().array, abs=0.05 * 10)
    assert frame.forces_n[head][2] == pytest.approx(settled.forces_n[head][2], rel=0.05)


def test_a_grab_leaves_an_elastic_shape_as_it_is(bar):
    body = stretch(bar, 6)
    before = body.displacement().array
    middle = body.grab((2, 2, 30))
    np.testing.assert_array_equal(body.displacement().array, before)
    assert body.drag({middle: (0.5, 0, 0)}).reached == 1


def test_a_bone_that_is_asked_to_move_is_not_fixed(torso):
    ct, labels = torso
    labels.array[:, 26] = 0  # bone is found beyond its label
    options = {"segmentation": labels, "materials": "ct", "pull_label": {30: (0, -3, 0)}}
    body = hauberk.deform(ct, pull=((0, -50, 40), (0, 0, 0), 10), **options)
    assert body.label_motions()[30][0] == pytest.approx((0, -3, 0), abs=1e-3)
    assert body.result.least_jacobian > 0.9
    with pytest.raises(ValueError, match="all fixed"):
        hauberk.deform(ct, model="chainmail", **options)


@pytest.mark.filterwarnings("ignore:the handle at .* falls behind")
def test_a_bone_moves_against_the_next_as_at_a_joint():
    ct = np.full((12, 9, 9), 40, np.int16)
    labels = np.zeros_like(ct)
    ct[1:11, 3:6, 3:6], labels[1:6, 3:6, 3:6], labels[6:11, 3:6, 3:6] = 900, 1, 2
    bone = {"labels": [1, 2], "modulus_kpa": 1e7, "fixed": True}
    materials = {"version": 1, "materials": [bone, {"range": [0, 100], "modulus_kpa": 10}]}
    body = hauberk.deform(ct, segmentation=labels, materials=materials, pull_label={2: (0.2, 0, 0)})
    assert 0.006 < body.result.forces_n[0][0] < 0.03  # shearing the joint's 9 mm^2 takes 0.006


@pytest.mark.filterwarnings("ignore:parts of the tissue overlap")  # as the crushed stub's may
def test_the_warning_of_a_frame_gives_the_share_of_the_whole_load(bar):
    stub = hauberk.Volume(bar.array[np.r_[:4, 31]], bar.spacing)
    with pytest.warns(hauberk.HauberkWarning, match="no equilibrium beyond") as caught:
        body = stretch(stub, -12, frames=4)
    assert body.reached > 0.25 and f"beyond {np.floor(body.reached * 1000) / 10:g} %" in str(
        caught[0].message
    )


def test_a_label_that_moves_as_one_piece_cannot_swell(bar):
    with pytest.raises(ValueError, match="label 3 moves as one piece"):
        stretch(bar, 1, swell={3: 2})


def test_a_freed_organ_stays_where_it_was_put_when_chainmail_goes_on(bar):
    body = hauberk.deform(bar, segmentation=bar, detach=[3], pull_label={3: (0, 0, 9)})
    body.release(0)
    body.relax(1)
    assert body.label_motions()[3][0] == pytest.approx((0, 0, 9), abs=1e-3)


def test_the_command_gives_the_same_in_ras(torso, command, tmp_path):
    ct, labels = torso
    labels.array[8:11, 15:18, 28:31] = 7
    moduli = hauberk.Volume((labels.array == 5) * np.float32(60), ct.spacing, ct.origin)
    for name, volume in {"ct": ct, "labels": labels, "moduli": moduli}.items():
        image = sitk.GetImageFromArray(volume.array)
        image.SetSpacing(volume.spacing)
        image.SetOrigin(volume.origin)
        sitk.WriteImage(image, tmp_path / f"{name}.nrrd")
    report = command(
        *("deform", "ct.nrrd", "--ras", "--segmentation", "labels.nrrd", "--materials", "ct"),
        *("--pull-label", "5:2,0,0", "--turn-label", "5:0,1,1:4:18,6,45", "--gravity", "0,-2,0"),
        *("--swell", "7:1.2", "--modulus", "moduli.nrrd", "--frames", 2),
        *("--stress", "stress.nii.gz", "--lattice", "problem.inp"),
    )
    body = hauberk.deform(
        ct,
        segmentation=labels,
        materials="ct",
        pull_label={5: (-2, 0, 0)},
        turn_label={5: ((0, -1, 1), 4, (-18, -6, 45))},
        gravity=(0, 2, 0),
        swell={7: 1.2},
        modulus=moduli,
        frames=2,
    )
    flip = np.array([-1, -1, 1])
    (pull,) = report["pulls"]
    assert pull["force_n"] == pytest.approx(flip * body.result.forces_n[0])
    assert pull["torque_n_mm"] == pytest.approx(flip * body.result.torques_n_mm[0])
    assert [frame["reached"] for frame in report["frames"]] == [0.5, 1]
    assert report["frames"][1]["pulls"][0]["force_n"] == pull["force_n"]
    assert report["labels"][0]["moved_mm"] == pytest.approx(flip * body.label_motions()[5][0])
    assert (report["model"], report["least_jacobian"]) == ("elastic", body.result.least_jacobian)
    stress = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "stress_002.nii.gz"))
    np.testing.assert_array_equal(stress, body.stress().array)
    body.export(tmp_path / "own.inp")
    assert (tmp_path / "own.inp").read_text() == (tmp_path / "problem_002.inp").read_text()
    assert (tmp_path / "problem_001.inp").exists() and not (tmp_path / "problem.inp").exists()
