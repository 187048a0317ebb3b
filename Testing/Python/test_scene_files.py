"""The command's .3mf and .glb, as lib3mf, trimesh and VTK read them."""

import json
import struct
import zipfile

import lib3mf
import numpy as np
import pytest
import SimpleITK as sitk
import trimesh
from vtkmodules.vtkIOGeometry import vtkGLTFReader

NAME = 'Lé肌 <b> & "c"'


@pytest.fixture
def solids(command, tmp_path):
    """Writes three labels, of which the first has a name and a colour; gives their meshes."""
    labels = np.zeros((12, 14, 16), np.uint8)
    labels[2:6, 2:5, 2:9], labels[6:10, 3:12, 3:6], labels[2:4, 8:12, 10:14] = 1, 2, 7
    image = sitk.GetImageFromArray(labels)
    image.SetOrigin((-30, 40, 500))
    for key, value in {"LabelValue": 1, "Layer": 0, "Name": NAME, "Color": "1 0.2 0"}.items():
        image.SetMetaData(f"Segment0_{key}", str(value))
    sitk.WriteImage(image, tmp_path / "a.seg.nrrd")
    made = command("surface", "a.seg.nrrd", "stl/", "--labels", "all", "--format", "stl")
    return [trimesh.load_mesh(tmp_path / label["file"]) for label in made["labels"]]


def objects_in(path):
    """Each object's name, colour and mesh."""
    assert zipfile.ZipFile(path).testzip() is None
    model = lib3mf.get_wrapper().CreateModel()
    reader = model.QueryReader("3mf")
    reader.SetStrictModeActive(True)
    reader.ReadFromFile(str(path))
    assert (reader.GetWarningCount(), model.GetUnit()) == (0, lib3mf.ModelUnit.MilliMeter)
    found, objects = [], model.GetMeshObjects()
    assert model.GetBuildItems().Count() == objects.Count()
    while objects.MoveNext():
        part = objects.GetCurrentMeshObject()
        assert part.IsManifoldAndOriented()
        group, material, _ = part.GetObjectLevelProperty()
        colour = model.GetBaseMaterialGroupByID(group).GetDisplayColor(material)
        mesh = trimesh.Trimesh(
            [list(vertex.Coordinates) for vertex in part.GetVertices()],
            [list(triangle.Indices) for triangle in part.GetTriangleIndices()],
        )
        found.append((part.GetName(), (colour.Red, colour.Green, colour.Blue), mesh))
    return found


def json_in(path):
    data = path.read_bytes()
    magic, version, size, length, kind = struct.unpack_from("<4s3I4s", data)
    assert (magic, version, size, length % 4, kind) == (b"glTF", 2, len(data), 0, b"JSON")
    return json.loads(data[20 : 20 + length])


def test_a_3mf_has_a_named_and_coloured_solid_for_each_label(command, tmp_path, solids):
    assert "warnings" not in command("surface", "a.seg.nrrd", "a.3mf", "--labels", "all")
    names, colours, meshes = zip(*objects_in(tmp_path / "a.3mf"), strict=True)
    assert names == (NAME, "label 2", "label 7")
    assert colours[0] == (255, 51, 0)
    assert np.abs(np.subtract(colours[1], colours[2])).max() > 40
    for mesh, solid in zip(meshes, solids, strict=True):
        np.testing.assert_array_equal(mesh.triangles, solid.triangles)


def test_a_glb_stands_upright_in_metres(command, tmp_path, solids):
    assert "warnings" not in command("surface", "a.seg.nrrd", "a.glb", "--labels", "all")
    scene = trimesh.load_scene(tmp_path / "a.glb", process=False)
    listed = json_in(tmp_path / "a.glb")
    assert [node["name"] for node in listed["nodes"]] == [NAME, "label 2", "label 7"]
    colour = listed["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"]
    assert colour == pytest.approx([1, 0.0331, 0, 1], abs=1e-4)
    for node, solid in zip(listed["nodes"], solids, strict=True):
        mesh = scene.geometry[node["name"]]
        left, back, up = np.moveaxis(solid.triangles, 2, 0)
        np.testing.assert_allclose(mesh.triangles * 1000, np.stack([left, up, -back], 2), atol=1e-4)
        assert mesh.volume > 0
        assert np.all(np.sum(mesh.vertex_normals[mesh.faces[:, 0]] * mesh.face_normals, 1) > 0)
        attributes = listed["meshes"][node["mesh"]]["primitives"][0]["attributes"]
        bounds = listed["accessors"][attributes["POSITION"]]
        assert ([bounds["min"], bounds["max"]], "NORMAL" in attributes) == (
            mesh.bounds.tolist(),
            True,
        )
    reader = vtkGLTFReader()
    reader.SetFileName(tmp_path / "a.glb")
    reader.Update()
    assert reader.GetOutput().GetNumberOfCells() == sum(len(solid.faces) for solid in solids)


def test_an_empty_surface_is_a_valid_file(command, tmp_path):
    sitk.WriteImage(sitk.Image(4, 4, 4, sitk.sitkInt16), tmp_path / "a.nrrd")
    for name in ["a.3mf", "a.glb"]:
        command("surface", "a.nrrd", name, "--iso", 5)
    assert objects_in(tmp_path / "a.3mf") == []
    assert set(json_in(tmp_path / "a.glb")) == {"asset", "scene", "scenes"}


@pytest.mark.parametrize("kind", ["3mf", "glb", "vtu"])
def test_a_set_replaces_an_earlier_one(command, tmp_path, solids, kind):
    command("surface", "a.seg.nrrd", "set/", "--labels", "all", "--format", kind)
    last = tmp_path / f"set/7.{kind}"
    if kind != "vtu":
        part = objects_in(last)[0][2] if kind == "3mf" else trimesh.load_mesh(last)
        assert len(part.faces) == len(solids[2].faces)
    (tmp_path / f"set/8.{kind}").write_bytes(last.read_bytes())
    sitk.WriteImage(sitk.ReadImage(tmp_path / "a.seg.nrrd") == 2, tmp_path / "b.nrrd")
    command("surface", "b.nrrd", "set/", "--labels", "all", "--format", kind)
    assert sorted(file.stem for file in (tmp_path / "set").iterdir()) == ["1", "8"]
