"""Volume meshes, colours and textures through --mesh, and VTK's meshes through Python."""

import itertools
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
import SimpleITK as sitk
import trimesh
from carrying import CUT, MOVE, SHIFT, TURN, deform, refusal
from PIL import Image
from scipy.spatial.transform import Rotation
from vtkmodules import vtkCommonDataModel as model
from vtkmodules import vtkIOLegacy, vtkIOPLY, vtkIOXML
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkFiltersSources import vtkCellTypeSource

import hauberk

CORNERS = np.array(list(itertools.product([6.0, 14.0], repeat=3)))
QUADS = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
UV = np.array([[0, 0], [1, 0], [1, 0.5], [0.25, 1]])
COLOURS = np.random.default_rng(1).integers(0, 256, (8, 4))
PICTURE = np.random.default_rng(2).integers(0, 256, (4, 4, 3), np.uint8)
SOLIDS = [
    model.VTK_TETRA,
    model.VTK_HEXAHEDRON,
    model.VTK_WEDGE,
    model.VTK_QUADRATIC_TETRA,
    model.VTK_QUADRATIC_HEXAHEDRON,
]


def lines(start, table):
    return "".join(f"{start}{' '.join(f'{value:g}' for value in row)}\n" for row in table)


def points_of(mesh):
    return vtk_to_numpy(mesh.GetPoints().GetData())


def cells_of(mesh):
    cells = (mesh.GetCell(number) for number in range(mesh.GetNumberOfCells()))
    return [(c.GetCellType(), *map(c.GetPointId, range(c.GetNumberOfPoints()))) for c in cells]


def arrays_of(data):
    arrays = map(data.GetArray, range(data.GetNumberOfArrays()))
    return {array.GetName(): vtk_to_numpy(array).tolist() for array in arrays}


def load(path):
    reader = {
        ".vtu": vtkIOXML.vtkXMLUnstructuredGridReader,
        ".vtp": vtkIOXML.vtkXMLPolyDataReader,
        ".vtk": vtkIOLegacy.vtkUnstructuredGridReader,
        ".ply": vtkIOPLY.vtkPLYReader,
    }[path.suffix]()
    reader.SetFileName(path)
    reader.Update()
    return reader.GetOutput()


def save(mesh, path):
    xml = path.suffix == ".vtu"
    writer = (
        vtkIOXML.vtkXMLUnstructuredGridWriter() if xml else vtkIOLegacy.vtkUnstructuredGridWriter()
    )
    writer.SetInputData(mesh)
    writer.SetFileName(path)
    writer.Write()


def solid(kind, start=5.7, step=3.1):
    """Three by three by three blocks of cells, each of which has its number."""
    source = vtkCellTypeSource()
    source.SetCellType(kind)
    source.SetBlocksDimensions(3, 3, 3)
    source.SetOutputPrecision(1)
    source.Update()
    grid = source.GetOutput()
    points_of(grid)[:] = start + step * points_of(grid)
    grid.GetPointData().Initialize()
    for data, name, values in [
        (grid.GetCellData(), "number", np.arange(grid.GetNumberOfCells(), dtype=np.int32)),
        (grid.GetPointData(), "heat", np.arange(grid.GetNumberOfPoints()) / 4),
    ]:
        array = numpy_to_vtk(values, deep=True)
        array.SetName(name)
        data.AddArray(array)
    return grid


def assert_whole_but_for_the_cut(moved, rest):
    above = points_of(rest)[:, 2] > 10.5
    cells = cells_of(rest)
    kept = [number for number, cell in enumerate(cells) if len(set(above[list(cell[1:])])) == 1]
    assert 0 < len(kept) < len(cells)
    assert arrays_of(moved.GetCellData()) == {"number": kept}
    assert cells_of(moved) == [cells[number] for number in kept]
    assert arrays_of(moved.GetPointData()) == arrays_of(rest.GetPointData())
    np.testing.assert_array_equal(points_of(moved)[~above], points_of(rest)[~above])
    assert np.all(points_of(moved)[above, 2] > points_of(rest)[above, 2] + 2)


def test_volume_meshes_are_carried_whole_and_lose_the_cells_on_a_cut(command, tmp_path):
    pairs = itertools.cycle([(".vtk", ".vtu"), (".vtu", ".vtk"), (".vtk", ".vtk")])
    names = {
        kind: [f"{kind}{a}", f"out{kind}{b}"] for kind, (a, b) in zip(SOLIDS, pairs, strict=False)
    }
    for kind, (name, _) in names.items():
        save(solid(kind), tmp_path / name)
    words = [word for pair in names.values() for word in ["--mesh", *pair]]
    assert "warnings" not in command(*deform(tmp_path), *MOVE, *words)
    for name, out in names.values():
        rest, moved = load(tmp_path / name), load(tmp_path / out)
        np.testing.assert_allclose(points_of(moved), points_of(rest) + SHIFT, atol=1e-4)
        assert cells_of(moved) == cells_of(rest)
        assert arrays_of(moved.GetCellData()) == arrays_of(rest.GetCellData())
    command(*deform(tmp_path), *CUT, *words)
    for name, out in names.values():
        assert_whole_but_for_the_cut(load(tmp_path / out), load(tmp_path / name))


def test_a_detached_organ_takes_all_of_its_volume_mesh(command, tmp_path):
    words = deform(tmp_path)
    labels = np.zeros((21, 21, 21), np.uint8)
    labels[7:13, 7:13, 7:13] = 1
    sitk.WriteImage(sitk.GetImageFromArray(labels), tmp_path / "organ.nrrd")
    rest = solid(model.VTK_TETRA, 6.4, 6.2 / 3)  # a little proud of its voxels
    save(rest, tmp_path / "a.vtu")
    lift = ("--segmentation", "organ.nrrd", "--detach", 1, "--pull-label", "1:0,0,20")
    made = command(*words, *lift, "--relax", "none", "--mesh", "a.vtu", "b.vtu")
    assert made["carried"][0]["dropped"] == 0
    moved = points_of(load(tmp_path / "b.vtu")) - points_of(rest)
    np.testing.assert_allclose(moved, np.broadcast_to([0, 0, 20], moved.shape), atol=1e-3)


def test_a_legacy_grid_keeps_every_array_or_is_refused(command, tmp_path):
    text = (
        "# vtk DataFile Version 3.0\nSPACE=RAS\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 4 float\n"
        "-6 -6 15.5\n-14 -6 15.5\n-10 -14 15.5\n-10 -10 16\nCELLS 1 5\n4 0 1 2 3\n"
        "CELL_TYPES 1\n10\nCELL_DATA 1\nSCALARS a int\nLOOKUP_TABLE default\n3\n"
        "SCALARS b int\nLOOKUP_TABLE default\n4\nVECTORS fibre float\n1 2 3\n"
    )
    (tmp_path / "a.vtk").write_text(text)
    dent = (*deform(tmp_path), "--pull", "10,10,16:0,0,-2:1", "--relax", "none", "--mesh", "a.vtk")
    assert "1 cell has turned inside out" in str(command(*dent, "b.vtu")["warnings"])
    arrays = arrays_of(load(tmp_path / "b.vtu").GetCellData())
    assert arrays == {"a": [3], "b": [4], "fibre": [[-1, -2, 3]]}
    assert "cannot hold a volume mesh" in refusal(tmp_path, *dent, "b.stl")
    for spoilt in [
        text[: text.index("CELL_TYPES")],
        text.replace("0 1 2 3", "0 1 2 4"),
        text.replace("\n10\n", "\n12\n"),
        text.replace("CELLS 1 5", "CELLS 1 500000000"),
    ]:
        (tmp_path / "a.vtk").write_text(spoilt)
        assert "damaged" in refusal(tmp_path, *dent, "b.vtu")


@pytest.mark.parametrize("kind", [*SOLIDS, model.VTK_QUAD])
def test_python_carries_a_grid_whole(kind):
    block = np.zeros((21, 21, 21), np.uint8)
    block[4:17, 4:17, 4:17] = 1
    rest = solid(kind)
    if kind == model.VTK_QUAD:
        points_of(rest)[:] = points_of(rest)[:, ::-1].copy()
    before = points_of(rest).copy()
    body = hauberk.deform(
        block,
        materials="uniform",
        cut=[hauberk.Cut((10, 10, 10.5), (0, 0, 1))],
        pull=[hauberk.Pull((10, 10, 15), (0, 0, 3), radius=3)],
        relax="settle",
    )
    assert_whole_but_for_the_cut(body.carry(rest), rest)
    np.testing.assert_array_equal(points_of(rest), before)


def coloured_ply(path, textured=False):
    channels = "".join(f"property uchar {name}\n" for name in ["red", "green", "blue", "alpha"])
    faces = [[4, *quad, *([8, *UV.ravel()] if textured else [])] for quad in QUADS]
    path.write_text(
        "ply\nformat ascii 1.0\ncomment by a scanner\n"
        + ("comment TextureFile my skin.png\n" if textured else "")
        + "element vertex 8\nproperty double x\nproperty double y\nproperty double z\n"
        + f"{channels}property float quality\nelement face 6\n"
        + "property list uchar int vertex_indices\n"
        + ("property list uchar float texcoord\n" if textured else "")
        + f"{channels}end_header\n"
        + lines("", np.c_[CORNERS, COLOURS, np.arange(8) / 2])
        + lines("", np.c_[faces, COLOURS[:6]])
    )
    Image.fromarray(PICTURE).save(path.parent / "my skin.png")


def textured_obj(path):
    """A cube with creases and seams, whose faces count from the end."""
    normals = [[-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]]
    faces = [
        f"g side {side}\nf "
        + " ".join(f"{corner - 8}/{place + 1}/{side + 1}" for place, corner in enumerate(quad))
        for side, quad in enumerate(QUADS)
    ]
    path.write_text(
        "# scanned\nmtllib my skin.mtl\no cube\n"
        + lines("v ", np.c_[CORNERS, COLOURS[:, :3] / 255])
        + lines("vt ", UV)
        + lines("vn ", normals)
        + "usemtl skin\ns off\n"
        + "\r\n".join(faces)
    )
    (path.parent / "maps").mkdir()
    (path.parent / "my skin.mtl").write_text("newmtl skin\nmap_Kd -s 1 1 1 maps\\a b.png\n")
    Image.fromarray(PICTURE).save(path.parent / "maps/a b.png")


def assert_textured(path):
    mesh = trimesh.load_mesh(path, process=False)
    material, upright = mesh.visual.material, path.suffix == ".glb"
    picture = material.baseColorTexture if upright else material.image
    np.testing.assert_array_equal(np.asarray(picture.convert("RGB")), PICTURE)
    points = mesh.vertices[:, [0, 2, 1]] * [1000, -1000, 1000] if upright else mesh.vertices
    found = np.c_[points - SHIFT, mesh.visual.uv][mesh.faces.ravel()].round(3)
    expected = np.c_[CORNERS[np.ravel(QUADS)], np.tile(UV, (6, 1))]
    assert set(map(tuple, found)) == set(map(tuple, expected)), path


@pytest.mark.parametrize("kind", ["ply", "obj"])
def test_a_texture_is_found_from_another_folder_and_format(command, tmp_path, kind):
    source = tmp_path / f"a.{kind}"
    coloured_ply(source, True) if kind == "ply" else textured_obj(source)
    (tmp_path / "out").mkdir()
    names = ["out/b c.obj", "out/b.glb", *(["out/b.ply"] if kind == "obj" else [])]
    targets = [*names, "out/b.stl", f"out/same.{kind}"]
    made = command(*deform(tmp_path), *MOVE, *(w for to in targets for w in ["--mesh", source, to]))
    assert any("b.stl" in line and "picture" in line for line in made["warnings"])
    if kind == "ply":
        assert b"TextureFile same_ply_1.png\n" in (tmp_path / "out/same.ply").read_bytes()
        places = [
            load(path).GetPointData().GetTCoords() for path in [source, tmp_path / targets[-1]]
        ]
        np.testing.assert_array_equal(*map(vtk_to_numpy, places))
    else:  # trimesh knows of no options
        materials = tmp_path / "out/b_c.mtl"
        assert materials.read_text() == "newmtl skin\nmap_Kd -s 1 1 1 b_c_obj_1.png\n"
        materials.write_text(materials.read_text().replace("-s 1 1 1 ", ""))
    for name in names:
        assert_textured(tmp_path / name)


def test_an_obj_keeps_its_lines_and_turns_its_normals(command, tmp_path):
    textured_obj(tmp_path / "a.obj")
    command(*deform(tmp_path), *TURN, "--mesh", "a.obj", "b.obj")

    def read(name):
        rows = [line.split() for line in (tmp_path / name).read_text().splitlines()]
        vertices, normals = (
            np.array([r[1:] for r in rows if r[0] == k], float) for k in ["v", "vn"]
        )
        faces = np.array([[w.split("/") for w in r[1:]] for r in rows if r[0] == "f"], int)
        others = [row for row in rows if row[0] not in ("v", "vn", "f")]
        return vertices, normals[faces[..., 2] - 1], faces[..., :2].tolist(), others

    turn = Rotation.from_euler("z", 30, degrees=True).as_matrix()
    before, after = read("a.obj"), read("b.obj")
    np.testing.assert_allclose(after[0][:, :3], (CORNERS - 10) @ turn.T + 10, atol=2e-3)
    np.testing.assert_array_equal(after[0][:, 3:], before[0][:, 3:])
    np.testing.assert_allclose(after[1], before[1] @ turn.T, atol=2e-3)
    assert (after[2], after[3][1:]) == (before[2], before[3])

    command(*deform(tmp_path), *CUT, "--mesh", "a.obj", "b.obj")
    assert read("b.obj")[2] == before[2][4:]


def test_colours_reach_every_format_that_holds_them(command, tmp_path):
    coloured_ply(tmp_path / "a.ply")
    kinds = ["ply", "vtp", "obj", "glb", "3mf"]
    words = [word for kind in kinds for word in ["--mesh", "a.ply", f"b.{kind}"]]
    warnings = command(*deform(tmp_path), *MOVE, *words)["warnings"]
    assert [line.split()[0] for line in warnings if "quality" in line] == [
        "b.obj",
        "b.glb",
        "b.3mf",
    ]
    command(*deform(tmp_path), *CUT, "--mesh", "b.vtp", "c.ply", "--mesh", "a.ply", "d.ply")
    for name, faces in {"b.ply": [0, 6], "b.vtp": [0, 6], "c.ply": [4, 6], "d.ply": [4, 6]}.items():
        mesh = load(tmp_path / name)
        np.testing.assert_array_equal(mesh.GetPointData().GetScalars(), COLOURS)
        np.testing.assert_array_equal(mesh.GetCellData().GetScalars(), COLOURS[slice(*faces)])
    same = trimesh.load_mesh(tmp_path / "b.ply", process=False)
    np.testing.assert_allclose(same.vertices, CORNERS + SHIFT, atol=1e-4)
    assert same.metadata["_ply_raw"]["vertex"]["data"]["quality"].tolist()[-1] == 3.5

    rows = [line.split() for line in (tmp_path / "b.obj").read_text().splitlines()]
    shares = np.array([row[4:] for row in rows if row[0] == "v"], float)
    np.testing.assert_allclose(shares * 255, COLOURS[:, :3], atol=1e-3)
    share = COLOURS[:, :3] / 255
    linear = np.where(share <= 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4)
    shown = trimesh.load_mesh(tmp_path / "b.glb", process=False).visual.vertex_attributes["color"]
    np.testing.assert_allclose(np.asarray(shown)[:, :3], linear, atol=1e-6)
    xml = ElementTree.fromstring(zipfile.ZipFile(tmp_path / "b.3mf").read("3D/3dmodel.model"))
    palette = [list(bytes.fromhex(one.get("color")[1:])) for one in xml.iterfind(".//{*}color")]
    pairs = {
        (int(triangle.get(f"v{corner}")), int(triangle.get(f"p{corner}")))
        for triangle in xml.iterfind(".//{*}triangle")
        for corner in "123"
    }
    assert [palette[colour] for _, colour in sorted(pairs)] == COLOURS.tolist()


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_a_ply_keeps_properties_of_every_type(command, tmp_path, encoding):
    names = "char short int int8 int16 int32 uchar ushort uint uint8 uint16 uint32 float32 float64"
    codes = ["i1", "i2", "i4"] * 2 + ["u1", "u2", "u4"] * 2 + ["f4", "f8"]
    kinds = list(zip(names.split(), codes, strict=True))
    values = [{"i": -100, "u": 200, "f": -0.25}[code[0]] for code in codes]
    rows = [(*corner, *values) for corner in CORNERS]

    def packed(rows, order):
        fields = [*((axis, "f4") for axis in "xyz"), *kinds]
        return np.array(rows, [(name, order + code) for name, code in fields]).tobytes()

    header = (
        "element vertex 8\nproperty float x\nproperty float y\nproperty float z\n"
        + "".join(f"property {name} my_{name}\n" for name, _ in kinds)
        + "element face 0\nproperty list uchar int vertex_indices\nelement spare 0\nend_header\n"
    ).encode()
    body = (
        lines("", rows).encode() if encoding == "ascii" else packed(rows, "<>"["big" in encoding])
    )
    (tmp_path / "a.ply").write_bytes(f"ply\nformat {encoding} 1.0\n".encode() + header + body)
    command(*deform(tmp_path), *MOVE, "--points", "a.ply", "b.ply")
    moved = packed([(*corner, *values) for corner in CORNERS + SHIFT], "<")
    assert (tmp_path / "b.ply").read_bytes().endswith(header + moved)


def test_every_frame_shares_one_copy_of_the_materials(command, tmp_path):
    textured_obj(tmp_path / "a.obj")
    (tmp_path / "out").mkdir()
    command(*deform(tmp_path), *TURN, "--frames", 2, "--mesh", "a.obj", "out/b.obj")
    names = sorted(file.name for file in (tmp_path / "out").iterdir())
    assert names == ["b.mtl", "b_001.obj", "b_002.obj", "b_obj_1.png"]
    assert "\nmtllib b.mtl\n" in (tmp_path / "out/b_002.obj").read_text()
