"""The command-line modules as subprocesses, on files of Slicer's storage nodes."""

import json
import logging
import os
import re
import subprocess
import sys

import ctk_cli
import numpy as np
import pytest
import SimpleITK as sitk
import slicer
import vtk
from scipy.spatial import cKDTree
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy

NAMES = ["HauberkThreshold", "HauberkSurface", "HauberkDeform"]
NAMES += ["HauberkNeighbours", "HauberkFlock", "HauberkViews"]
# A swap of axes and a mirror, so that no confusion of IJK, RAS and LPS can pass.
IJK_TO_RAS = np.array([[0, 2, 0, 10], [3, 0, 0, -100], [0, 0, 2.5, 30], [0, 0, 0, 1]], float)
SHAPE = (24, 36, 24)
CENTRE = np.array([44.0, -64.0, 60.0])
K, J, I = np.indices(SHAPE)  # noqa: E741
RAS = np.stack([I, J, K, np.ones(SHAPE)], -1) @ IJK_TO_RAS[:3].T


def ball(centre, radius):
    return np.linalg.norm(RAS - centre, axis=-1) <= radius


def voxels_of(node):
    image = node.GetImageData()
    return vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1])


def centre_of(node, value):
    matrix = vtk.vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    ijk = np.argwhere(voxels_of(node) >= value).mean(0)[::-1]
    return np.array(matrix.MultiplyPoint([*ijk, 1])[:3])


def points_of(model):
    return vtk_to_numpy(model.GetPolyData().GetPoints().GetData())


class Desktop:
    """Runs a module as Slicer does: nodes become files, and the XML gives the flags."""

    def __init__(self, root, folder):
        self.root, self.folder = root, folder
        self.scene = slicer.vtkMRMLScene()

    def new(self, kind):
        return self.scene.AddNode(getattr(slicer, f"vtkMRML{kind}Node")())

    def volume(self, array, kind="ScalarVolume"):
        image = vtk.vtkImageData(dimensions=array.shape[::-1])
        image.GetPointData().SetScalars(numpy_to_vtk(array.ravel(), deep=True))
        matrix = vtk.vtkMatrix4x4()
        matrix.DeepCopy(IJK_TO_RAS.ravel())
        node = self.new(kind)
        node.SetIJKToRASMatrix(matrix)
        node.SetAndObserveImageData(image)
        return node

    def segmentation(self, **masks):
        node = self.new("Segmentation")
        logic = slicer.vtkSlicerSegmentationsModuleLogic
        for name, mask in masks.items():
            labels = self.volume(mask.astype(np.uint8), "LabelMapVolume")
            node.SetReferenceImageGeometryParameterFromVolumeNode(labels)
            segment = slicer.vtkSegment()
            segment.SetName(name)
            image = logic.CreateOrientedImageDataFromVolumeNode(labels)
            segment.AddRepresentation("Binary labelmap", image)
            node.GetSegmentation().AddSegment(segment, name)
        return node

    def points(self, *ras):
        """As `WriteCLI` gives them, which Python cannot call."""
        return [f"{-r},{-a},{s}" for r, a, s in ras]

    def _storage(self, node, path):
        storage = node.CreateDefaultStorageNode()
        storage.ConfigureForDataExchange()
        storage.SetScene(self.scene)
        storage.SetFileName(str(path))
        return storage

    def script(self, name):
        return self.root / "Wrapping/Slicer" / name / f"{name}.py"

    def start(self, name, **values):
        module = ctk_cli.CLIModule(str(self.script(name).with_suffix(".xml")))
        ordered, flagged, _ = module.classifyParameters()
        assert set(values) <= {parameter.name for parameter in ordered + flagged}
        line, outputs = ["--returnparameterfile", self.folder / "results.params"], []
        for parameter in flagged + ordered:
            value = values.get(parameter.name, parameter.default)
            if isinstance(value, slicer.vtkMRMLNode):
                # No digits, or else files of one slice would be read as a series.
                stem = value.GetID().translate(str.maketrans("0123456789", "ABCDEFGHIJ"))
                node, value = value, self.folder / (stem + parameter.defaultExtension())
                if parameter.channel == "output":
                    outputs.append((node, value))
                else:
                    assert self._storage(node, value).WriteData(node)
            if parameter.typ == "double-vector":
                value = ",".join(map(str, value))
            if parameter.typ == "boolean":
                line += [parameter.longflag] * value
            elif value is not None:
                for one in value if parameter.multiple else [value]:
                    line += [parameter.longflag, one] if parameter.longflag else [one]
        line = [sys.executable, self.script(name), *map(str, line)]
        return module, outputs, subprocess.run(line, capture_output=True, text=True)

    def run(self, name, **values):
        module, outputs, done = self.start(name, **values)
        assert done.returncode == 0, done.stderr
        for node, path in outputs:
            assert self._storage(node, path).ReadData(node)
        progress = [float(x) for x in re.findall("<filter-progress>(.*)</filter-pr", done.stdout)]
        assert progress == sorted(progress) and (progress[0], progress[-1]) == (0, 1)
        lines = (self.folder / "results.params").read_text().splitlines()
        texts = dict(line.split(" = ", 1) for line in lines)
        results = {p.name: p.parseValue(texts.pop(p.name)) for p in module.classifyParameters()[2]}
        assert not texts and bool(done.stderr) == bool(results["warnings"])
        return results

    def fail(self, name, **values):
        *_, done = self.start(name, **values)
        assert done.returncode != 0 and len(done.stderr.splitlines()) == 1, done.stderr
        return done.stderr


@pytest.fixture
def desktop(root, tmp_path):
    return Desktop(root, tmp_path)


@pytest.fixture
def scan(desktop):
    """A soft ball with a bright core."""
    values = np.select([ball(CENTRE, 6), ball(CENTRE, 22)], [200, 40], -1000)
    return desktop.volume(values.astype(np.int16))


@pytest.mark.parametrize("name", NAMES)
def test_the_description_parses(desktop, name, caplog):
    script = desktop.script(name)
    with caplog.at_level(logging.WARNING):
        module = ctk_cli.CLIModule(str(script.with_suffix(".xml")))
    returned = {parameter.name for parameter in module.classifyParameters()[2]}
    # ctk-cli complains that results have no flag, which is how Slicer knows them.
    assert {text.split()[1] for text in caplog.messages if "cannot be passed" in text} == returned
    assert [
        text
        for text in caplog.messages
        if not re.search("be passed|coordinateSys|.reference", text)
    ] == []
    assert script.read_text().startswith("#!")
    assert name in (script.parent / "CMakeLists.txt").read_text()


@pytest.mark.parametrize("name", NAMES)
def test_a_missing_wheel_is_explained(desktop, name):
    line = [sys.executable, "-I", "-S", desktop.script(name)]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 1
    assert re.fullmatch(rf"{name}: the hauberk package .*pip_install.*\n", done.stderr)


@pytest.mark.parametrize(("keep", "low", "high"), [("above", 40, 200), ("between", 40, 40)])
def test_threshold(desktop, scan, keep, low, high):
    mask = desktop.new("LabelMapVolume")
    results = desktop.run(NAMES[0], scan=scan, mask=mask, keep=keep, lower=-50, upper=40, label=7)
    expected = (voxels_of(scan) >= low) & (voxels_of(scan) <= high)
    assert results["voxels"] == expected.sum()
    assert results["mask_ml"] == pytest.approx(expected.sum() * 0.015)
    assert (voxels_of(mask) == 7).sum() == expected.sum()
    assert centre_of(mask, 7) == pytest.approx(CENTRE)


def test_an_empty_result_is_a_warning(desktop, scan):
    results = desktop.run(NAMES[0], scan=scan, mask=desktop.new("LabelMapVolume"), lower=5000)
    assert results["voxels"] == 0 and "-1000" in results["warnings"]


def test_a_surface_lies_on_its_volume_and_faces_out(desktop, scan):
    model = desktop.new("Model")
    results = desktop.run(NAMES[1], scan=scan, iso=-480, model=model, smooth=0.3)
    points, mesh = points_of(model) - CENTRE, model.GetPolyData()
    assert np.linalg.norm(points, axis=1) == pytest.approx(22, abs=1.5)
    assert (np.sum(vtk_to_numpy(mesh.GetPointData().GetNormals()) * points, 1) > 0).all()
    corners = points[vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)]
    assert np.linalg.det(corners).sum() / 6000 == pytest.approx(results["surface_ml"], rel=1e-3)
    assert (results["points"], results["triangles"]) == (len(points), len(corners))


def test_segments_are_chosen_by_name(desktop):
    right = CENTRE + np.array([16, 0, 0])
    segmentation = desktop.segmentation(core=ball(CENTRE, 6), cyst=ball(right, 6))
    model = desktop.new("Model")
    desktop.run(NAMES[1], segmentation=segmentation, labels="cyst", model=model)
    assert points_of(model).mean(0) == pytest.approx(right, abs=0.1)


def test_every_output_follows_a_pull(desktop, scan):
    sphere = vtk.vtkSphereSource(center=CENTRE, radius=1)
    model = desktop.new("Model")
    model.SetAndObservePolyData(sphere())
    image, labels, moved = map(desktop.new, ["ScalarVolume", "Segmentation", "Model"])
    transform, jacobian = desktop.new("Transform"), desktop.new("ScalarVolume")
    by = np.array([4, -3, 2.5])
    results = desktop.run(
        NAMES[2],
        scan=scan,
        segmentation=desktop.segmentation(core=ball(CENTRE, 6)),
        pull_from=desktop.points(CENTRE),
        pull_to=desktop.points(CENTRE + by),
        pin=desktop.points(pin := CENTRE - [20, 0, 0]),
        radius=3,
        image=image,
        label_image=labels,
        transform=transform,
        jacobian=jacobian,
        model=model,
        deformed_model=moved,
    )
    assert results["reached"] == 1
    # The core is wider than the handle, so it lags a little.
    assert centre_of(image, 120) == pytest.approx(CENTRE + by, abs=1.5)
    assert points_of(moved) - points_of(model) == pytest.approx(np.tile(by, (50, 1)), abs=0.5)
    assert labels.GetSegmentation().GetNthSegment(0).GetName() == "core"
    core, logic = desktop.new("LabelMapVolume"), slicer.vtkSlicerSegmentationsModuleLogic
    assert logic.CreateLabelmapVolumeFromOrientedImageData(
        labels.GetBinaryLabelmapInternalRepresentation("core"), core
    )
    assert centre_of(core, 1) == pytest.approx(CENTRE + by, abs=1.5)
    assert voxels_of(jacobian)[ball(CENTRE - [12, 0, 0], 3)].mean() > 1.02

    markups = desktop.new("MarkupsFiducial")
    markups.AddControlPoint(CENTRE)
    markups.AddControlPoint(pin)
    markups.SetAndObserveTransformNodeID(transform.GetID())
    assert markups.GetNthControlPointPositionWorld(0) == pytest.approx(CENTRE + by, abs=0.3)
    assert markups.GetNthControlPointPositionWorld(1) == pytest.approx(pin, abs=0.3)


def test_a_segment_moves_in_ras_and_a_cut_tears_the_model(desktop, scan):
    model, moved = desktop.new("Model"), desktop.new("Model")
    model.SetAndObservePolyData(vtk.vtkSphereSource(center=CENTRE, radius=15)())
    plane = CENTRE + np.array([[1, 0, 0], [1, 5, 0], [1, 0, 5]])
    far = RAS[..., 0] < CENTRE[0] - 10
    results = desktop.run(
        NAMES[2],
        scan=scan,
        segmentation=desktop.segmentation(cyst=ball(CENTRE + np.array([12, 0, 0]), 5)),
        fix=desktop.segmentation(one=far, overlapping=far & (K > 5)),
        cut=desktop.points(*plane),
        pull_label="cyst",
        pull_by=(9, 2, -1),
        model=model,
        deformed_model=moved,
    )
    assert results["reached"] == 1
    right = points_of(model)[:, 0] > CENTRE[0] + 1
    expected = np.outer(right, [9, 2, -1])
    assert points_of(moved) - points_of(model) == pytest.approx(expected, abs=0.3)

    def sides(node):
        corners = vtk_to_numpy(node.GetPolyData().GetPolys().GetConnectivityArray())
        return right[corners.reshape(-1, 3)].sum(1)

    assert list(sides(moved)) == [count for count in sides(model) if count in (0, 3)]


def test_a_pull_that_is_stopped_says_so(desktop, scan):
    start, end, pin = desktop.points(CENTRE, CENTRE + np.array([50, 0, 0]), CENTRE - [18, 0, 0])
    handles = {"pull_from": [start], "pull_to": [end], "pin": [pin]}
    results = desktop.run(NAMES[2], scan=scan, transform=desktop.new("Transform"), **handles)
    assert 0 < results["reached"] < 0.2 and "%" in results["warnings"]


def test_a_press_equals_the_commands(desktop, torso, command, tmp_path):
    ct = sitk.GetImageFromArray(torso[0].array)
    ct.SetSpacing(torso[0].spacing)
    sitk.WriteImage(ct, tmp_path / "ct.nrrd")
    report = command("deform", "ct.nrrd", "--press", "left:6", "--image", "expected.nrrd")
    files = {"scan": tmp_path / "ct.nrrd", "image": tmp_path / "pressed.nrrd"}
    assert desktop.run(NAMES[2], press="left", depth=6, **files)["reached"] == report["reached"]
    pressed, expected = (
        sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / f"{name}.nrrd"))
        for name in ("pressed", "expected")
    )
    assert np.array_equal(pressed, expected) and not np.array_equal(pressed, torso[0].array)


def test_errors_are_one_line_with_the_cause(desktop, scan, tmp_path):
    def deform(**values):
        return desktop.fail(NAMES[2], scan=scan, image=desktop.new("ScalarVolume"), **values)

    line = desktop.points(CENTRE, CENTRE + 1, CENTRE + 2)
    overlapping = desktop.segmentation(one=ball(CENTRE, 6), other=ball(CENTRE, 9))
    one = desktop.segmentation(core=ball(CENTRE, 6))
    model, junk = desktop.new("Model"), tmp_path / "junk.vtp"
    junk.write_text("not a model")
    assert "nothing moves" in deform()
    assert "in pairs" in deform(pull_from=line, pull_to=line[:1])
    assert "on a line" in deform(press="left", cut=line)
    assert '"liver"' in deform(segmentation=one, pull_label="liver")
    assert "--pin" in deform(pin=["1,2"])
    assert "junk.vtp" in deform(press="left", model=junk, deformed_model=model)
    assert "overlapping" in desktop.fail(NAMES[1], segmentation=overlapping, model=model)
    assert "junk.vtp" in desktop.fail(NAMES[1], scan=junk, model=model)
    nowhere = os.path.join(tmp_path, "missing", "mask.nrrd")
    assert nowhere in desktop.fail(NAMES[0], scan=scan, mask=nowhere)


def array_of(model, name):
    return vtk_to_numpy(model.GetPolyData().GetPointData().GetArray(name))


def test_a_point_list_finds_its_neighbours_in_a_model(desktop):
    model, table = desktop.new("Model"), desktop.new("Table")
    model.SetAndObservePolyData(vtk.vtkSphereSource(center=CENTRE, radius=15)())
    queries = CENTRE + np.random.default_rng(7).uniform(-30, 30, (4, 3))
    asked = {"model": model, "query_points": desktop.points(*queries), "neighbours": 3}
    results = desktop.run(
        NAMES[3], table=table, distance_model=(made := desktop.new("Model")), **asked
    )
    distances, indices = cKDTree(points_of(model)).query(queries, 3)
    assert results["greatest_mm"] == pytest.approx(distances[:, 0].max())
    assert ",".join(map(table.GetColumnName, range(4))) == "query,rank,neighbour,distance"
    cells = np.array([[float(table.GetCellText(row, n)) for n in range(4)] for row in range(12)])
    expected = [np.repeat(range(4), 3), np.tile([1, 2, 3], 4), indices.ravel(), distances.ravel()]
    assert cells == pytest.approx(np.transpose(expected))
    assert points_of(made) == pytest.approx(queries)
    assert array_of(made, "MeanDistance") == pytest.approx(distances.mean(1))


def test_a_model_is_coloured_by_its_distance_from_a_few_points(desktop):
    model, made = desktop.new("Model"), desktop.new("Model")
    model.SetAndObservePolyData(vtk.vtkSphereSource(center=CENTRE, radius=15)())
    points = desktop.points(CENTRE + 100, CENTRE)
    results = desktop.run(
        NAMES[3], points=points, query_model=model, neighbours=5, distance_model=made
    )
    assert "only 2 of the 5" in results["warnings"]
    assert array_of(made, "Distance") == pytest.approx(15, abs=1e-4)
    assert (array_of(made, "Nearest") == 1).all()
    assert made.GetPolyData().GetNumberOfPolys() == model.GetPolyData().GetNumberOfPolys()
    assert desktop.run(NAMES[3], points=points)["mean_mm"] == pytest.approx(100 * 3**0.5)


def test_a_flock_stays_in_its_segment(desktop):
    right = CENTRE + np.array([16, 0, 0])
    within = desktop.segmentation(core=ball(CENTRE, 6), cyst=ball(right, 6))
    model = desktop.new("Model")
    results = desktop.run(NAMES[4], agents=150, within=within, labels="cyst", model=model)
    assert results["points"] == model.GetPolyData().GetNumberOfVerts() == 150
    index = np.rint((points_of(model) - IJK_TO_RAS[:3, 3]) @ np.linalg.inv(IJK_TO_RAS[:3, :3]).T)
    assert ball(right, 6)[tuple(index.astype(int).T[::-1])].all()


def test_a_flock_heads_in_ras_and_goes_on_from_a_result(desktop):
    first, second = desktop.new("Model"), desktop.new("Model")
    heading = np.array([2, -1, 2]) / 3
    start = desktop.points(CENTRE)
    desktop.run(NAMES[4], start_points=start, heading=heading, steps=100, model=first)
    assert array_of(first, "Velocity")[0] == pytest.approx(heading, abs=0.01)
    assert points_of(first)[0] == pytest.approx(CENTRE + 100 * heading, abs=12)
    desktop.run(NAMES[4], start_model=first, max_force=0, steps=10, model=second)
    assert points_of(second) - points_of(first) == pytest.approx(10 * heading[None], abs=0.1)


POSTER = np.random.default_rng(8).integers(0, 256, (12, 40, 3), np.uint8)


@pytest.fixture(params=["VectorVolume", "ScalarVolume"])
def stereo(desktop, tmp_path, request):
    """Two crops of a flat poster, 8 pixels apart, as nodes. slicer-core reads no PNG."""
    poster = POSTER if request.param == "VectorVolume" else POSTER[..., 0]

    def load(pixels, kind=request.param):
        image = sitk.GetImageFromArray(pixels[None], isVector=pixels.ndim == 3)
        sitk.WriteImage(image, tmp_path / "picture.nrrd")
        node = desktop.new(kind)
        storage = desktop.new("VolumeArchetypeStorage")
        storage.SetFileName(str(tmp_path / "picture.nrrd"))
        assert storage.ReadData(node)
        return node

    nodes = {"left": load(poster[:, :32]), "right": load(poster[:, 8:])}
    nodes["left_disparity"] = load(np.full((12, 32), 16, np.uint8), "ScalarVolume")
    return poster, {**nodes, "scale": 0.5, "output": desktop.new(request.param)}


def test_views_are_one_a_stack_or_a_quilt(desktop, stereo, tmp_path):
    poster, nodes = stereo

    def run(**values):
        views = desktop.run(NAMES[5], **nodes, **values)["views"]
        return views, slicer.util.arrayFromVolume(nodes["output"])

    crops = [poster[:, shift : shift + 32] for shift in (0, 2, 4, 6, 8)]
    np.testing.assert_equal(run(at=0.25), (1, crops[1][None]))
    np.testing.assert_equal(run(make="quilt", columns=1, rows=3), (3, np.vstack(crops[::-2])[None]))
    nodes["left"].SetKToRASDirection(0, 0, -1)
    np.testing.assert_equal(run(make="stack", count=5), (5, np.array(crops)))
    lens = {"focal": [64, 64], "centre": [15.5, 5.5], "rotation": np.eye(3).tolist()}
    cameras = {
        "left": {**lens, "translation": [0, 0, 0]},
        "right": {**lens, "translation": [-1, 0, 0]},
    }
    (tmp_path / "cameras.json").write_text(json.dumps(cameras), "utf-8-sig")
    np.testing.assert_equal(
        run(cameras=tmp_path / "cameras.json")[1][0, :, 4:-4], crops[2][:, 4:-4]
    )
    cameras["views"] = [{**lens, "translation": [-x, 0, 0]} for x in (0.75, 0.25)]
    (tmp_path / "cameras.json").write_text(json.dumps(cameras))
    count, listed = run(cameras=tmp_path / "cameras.json")
    np.testing.assert_equal((count, listed[:, :, 6:-6]), (2, np.array(crops)[[3, 1], :, 6:-6]))


def test_disparities_wider_than_the_picture_get_a_warning(desktop, stereo):
    assert "wider than the picture" in desktop.run(NAMES[5], **stereo[1] | {"scale": 2})["warnings"]


LENS = {"focal": [9, 9], "centre": [4, 4], "rotation": np.eye(3).tolist(), "translation": [0] * 3}


@pytest.mark.parametrize(
    ("cameras", "cause"),
    [
        ([LENS, LENS], "the file must be an object"),
        ({"left": LENS, "right": LENS, "veiws": []}, 'unknown key "veiws"'),
        ({"left": LENS, "right": {"focal": [9, 9], "centre": [4, 4]}}, 'camera has no "rotation"'),
        ({"left": LENS, "right": LENS, "views": [LENS] * 2}, "2 views, and the quilt holds 48"),
        ('{"left": {}, "left": {}}', '"left" is given twice'),
    ],
)
def test_a_wrong_file_of_cameras_is_explained(desktop, scan, tmp_path, cameras, cause):
    (path := tmp_path / "cameras.json").write_text(
        cameras if isinstance(cameras, str) else json.dumps(cameras)
    )
    nodes = dict.fromkeys(["left", "right", "left_disparity", "output"], scan)
    assert cause in desktop.fail(NAMES[5], cameras=path, make="quilt", **nodes)


def test_the_point_and_view_modules_name_the_cause(desktop, scan):
    model, one = desktop.new("Model"), desktop.points(CENTRE)
    ball_model = desktop.new("Model")
    ball_model.SetAndObservePolyData(vtk.vtkSphereSource()())
    empty = desktop.volume(np.zeros(SHAPE, np.uint8), "LabelMapVolume")
    assert "to search among" in desktop.fail(NAMES[3], query_points=one)
    assert "the other to None" in desktop.fail(NAMES[3], model=ball_model, points=one)
    assert "no neighbours" in desktop.fail(NAMES[3], points=one)
    assert "empty" in desktop.fail(NAMES[4], within=empty, model=model)
    assert "choose the segmentation" in desktop.fail(NAMES[4], labels="aorta", model=model)
    assert "the label 52" in desktop.fail(NAMES[4], within=empty, labels="0,52", model=model)
    pair = dict.fromkeys(["left", "right", "left_disparity"], scan)
    assert "one slice, not 24" in desktop.fail(NAMES[5], output=desktop.new("ScalarVolume"), **pair)
