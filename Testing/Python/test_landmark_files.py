"""Landmarks as Slicer, spreadsheets and people save them, in and out of the command."""

import csv
import json
import re

import numpy as np
import pytest
from carrying import MOVE, SHIFT, TURN, deform, refusal
from scipy.spatial.transform import Rotation
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

POINTS = np.array([[8.5, 9.25, 10.0], [12.0, 7.5, 11.125], [6.0, 13.0, 14.5]])
FLIP = np.array([-1, -1, 1])
FCSV = (
    "# Markups fiducial file version = 4.11\n{}"
    "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n"
)
FCSV_ROW = '{n},{x},{y},{z},0,0,0,1,1,1,0,"tip, ""{n}""",C:\\scans,\n'


def rows(pattern, scale=1, comma=False):
    def spell(value):
        return f"{value:g}".replace(".", "," if comma else ".")

    return "".join(
        pattern.format(n=number + 1, **dict(zip("xyz", map(spell, point), strict=True)))
        for number, point in enumerate(POINTS * scale)
    )


TABLES = {
    "lps.fcsv": FCSV.format("# CoordinateSystem = LPS\n") + rows(FCSV_ROW),
    "one.fcsv": FCSV.format("# CoordinateSystem = 1\n") + rows(FCSV_ROW),
    "ras.fcsv": FCSV.format("# CoordinateSystem = RAS\n") + rows(FCSV_ROW, FLIP),
    "zero.fcsv": FCSV.format("# CoordinateSystem = 0\r\n") + rows(FCSV_ROW, FLIP),
    "old.fcsv": FCSV.format("") + rows(FCSV_ROW, FLIP),
    "third.fcsv": "# Fiducial List file\n# color = 0.4,1,1\n" + rows("F,{x},{y},{z},1,1\n", FLIP),
    "unplaced.fcsv": FCSV.format("# CoordinateSystem = LPS\n")
    + "9,5,5,5,0,0,0,1,1,1,0,skipped,,,0,0\n"
    + rows("{n},{x},{y},{z},0,0,0,1,1,1,0,F,,,2,0\n"),
    "slicer.csv": "label,l,p,s,defined,locked\nnone,5,5,5,0,0\n" + rows("F,{x},{y},{z},1,0\n"),
    "slicer.tsv": "label\tr\ta\ts\n" + rows("left eye\t{x}\t{y}\t{z}\n", FLIP),
    "order.csv": "Z,Name,x,Y,r\n" + rows('{z},"two\nlines",{x},{y},4\n'),
    "units.csv": "Pos X [cm],Pos Y [cm],Pos Z [cm]\n" + rows("{x},{y},{z}\n", 0.1),
    "unit row.csv": "x,y,z\n(m),(m),(m)\n" + rows("{x},{y},{z}\n", 0.001),
    "unit cells.csv": "x,y,z\n" + rows("{x} µm,{y} µm,{z} µm\n", 1000),
    "space.csv": "x_ras,y_ras,z_ras\n" + rows("{x},{y},{z}\n", FLIP).replace("-", "\u2212"),
    "title.csv": "Case 7 (RAS),,\r\n,,\r\nx,y,z\r\n" + rows("{x}, {y}, {z}\r\n,,\r\n", FLIP),
    "german.csv": "\ufeffsep=;\nNr;X;Y;Z;\n" + rows("{n};{x};{y};{z};\n", comma=True),
    "quoted.csv": '"x","y","z"\n' + rows('"{x}","{y}","{z}"\r', comma=True),
    "paraview.csv": '"Points:0","Points:1","Points:2"\n' + rows("{x},{y},{z}\n"),
    "hashes.csv": "#,x,y,z\n" + rows("#{n},{x},{y},{z}\n") + "# the end\n",
    "struck.csv": "#7,8,9\n" + rows("{x},{y},{z}\n#1.5,2,3\n"),
    "bare.csv": rows("{x},{y},{z}\n").rstrip(),
    "named.csv": rows("P{n},{x},{y},{z}\n"),
    "counted.csv": rows("{n},{x},{y},{z}\n"),
    "numpy.txt": "# z y x\n" + rows("  {z}e+00   {y} {x}\n"),
    "wide.txt": ("x\ty\tz\r\n" + rows("{x}\t{y}\t{z}\r\n")).encode("utf-16"),
    "latin.csv": ("Maß,x,y,z\n" + rows("é,{x},{y},{z}\n")).encode("latin-1"),
}


def put(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())


def load(path):
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(path)
    reader.Update()
    return reader.GetOutput()


def points_in(path):
    return vtk_to_numpy(load(path).GetPoints().GetData())


def test_every_table_gives_its_points_and_is_written_as_it_came(command, tmp_path):
    first, second = [], []
    for name, text in TABLES.items():
        put(tmp_path / name, text)
        first += ["--points", name, f"moved {name}", "--points", name, f"{name}.vtp"]
        second += ["--points", f"moved {name}", f"twice {name}.vtp"]
    command(*deform(tmp_path), *MOVE, *first)
    command(*deform(tmp_path), "--pull", "10,10,10:-1,0,0:30", "--relax", "none", *second)
    figures = re.compile(r"[-\u2212]?\d[\d.]*(e\+00)?(,\d+(?=[;\"]))?")
    for name, text in TABLES.items():
        once, twice = (points_in(tmp_path / f"{start}{name}.vtp") for start in ("", "twice "))
        np.testing.assert_allclose(once, POINTS + SHIFT, atol=1e-4, err_msg=name)
        np.testing.assert_allclose(twice, once - [1, 0, 0], atol=1e-4, err_msg=name)
        if isinstance(text, str):
            moved = (tmp_path / f"moved {name}").read_bytes().decode()
            assert figures.sub("0", moved) == figures.sub("0", text)


@pytest.mark.parametrize("form", [("0,1,2\n", "{x},{y},{z}\n"), (",0,1,2\n", "{n},{x},{y},{z}\n")])
def test_the_numbers_that_pandas_gives_its_columns_are_no_point(command, tmp_path, form):
    (tmp_path / "a.csv").write_text(form[0] + rows(form[1]))
    assert command("neighbours", "a.csv", "near.csv")["points"] == len(POINTS)


def test_ras_is_for_a_table_that_states_no_space(command, tmp_path):
    for name, signs in [("bare.csv", FLIP), ("slicer.csv", 1), ("lps.fcsv", 1), ("space.csv", 1)]:
        put(tmp_path / name, TABLES[name])
        command("neighbours", name, "out.vtp", "--ras")
        np.testing.assert_array_equal(points_in(tmp_path / "out.vtp"), POINTS * signs)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "x,y,z\n1,5,2,5,3,5\n", "line 2"),
        ("a.csv", "x,y,z\n1,2,3\n4,,6\n", "line 3 has an empty cell"),
        ("a.csv", "x,y,z\n1,2,3\n4,5,6O\n", "6O"),
        ("a.csv", 'x,y,z\n"1,234",2,3\n', "decimals or thousands"),
        ("a.csv", "x;y;z\n1,5;2.5;3\n", "2.5"),
        ("a.csv", "x,y,z\n1,2,3\n#DIV/0!,5,6\n", "#DIV/0!"),
        ("a.csv", "#REF!,5,6\n1,2,3\n", "line 1"),
        ("a.csv", "i,j,k\n1,2,3\n", "line 1"),
        ("a.csv", "1,2\n4,5,6\n", "line 1"),
        ("a.csv", "5,6,7,8\n9,1,2,3\n", "4 numbers"),
        ("a.csv", "x (px),y (px),z (px)\n1,2,3\n", "x (px)"),
        ("a.csv", "x1,y1,z1,x2,y2,z2\n1,2,3,4,5,6\n", "x1 and x2"),
        ("a.csv", "All in cm\nx,y,z\n1,2,3\n", "mentions cm"),
        ("a.csv", "name,x,y,z\na,1,2,3\nMean,1,2,3\n", "summary"),
        ("a.csv", "x,y,z\n", "no points"),
        ("a.fcsv", "# CoordinateSystem = 2\n1,1,2,3\n", "coordinate system 2"),
        ("a.json", '{"markups": [{"coordinatesystem": "RAS"}]}', "coordinateSystem"),
        ("a.json", '{"markups": [{"controlPoints": [], "controlPoints": []}]}', "twice"),
        ("a.json", '{"markups": [{"controlPoints": [{"position": [1,5, 2,5, 3]}]}]}', "3 numbers"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(tmp_path, name, text, cause):
    put(tmp_path / name, text)
    assert cause in refusal(tmp_path, "neighbours", name, "out.vtp")


def test_names_pass_from_one_kind_of_file_to_the_next(command, tmp_path):
    names = ['tip, "left"', "=1+1", "肌", "later"]
    with open(tmp_path / "a.csv", "w", newline="", encoding="utf-8") as file:
        places = [*(POINTS * FLIP).tolist(), ["", "", ""]]
        table = [[name, *place, 7] for name, place in zip(names, places, strict=True)]
        csv.writer(file).writerows([["Name", "R", "A", "S", "weight"], *table])
    small = ("--pull", "10,10,10:0.5,0,0:30", "--relax", "none")
    steps = [("a.csv", "b.mrk.json"), ("b.mrk.json", "c.fcsv"), ("c.fcsv", "d.tsv")]
    warned = [
        command(*deform(tmp_path), *small, "--points", *step).get("warnings") for step in steps
    ]
    assert ["column weight" in str(warnings) for warnings in warned] == [True, False, False]
    controls = json.loads((tmp_path / "b.mrk.json").read_bytes())["markups"][0]["controlPoints"]
    assert [control["label"] for control in controls] == names
    with open(tmp_path / "d.tsv", newline="", encoding="utf-8") as file:
        table = list(csv.DictReader(file, delimiter="\t"))
    assert [row["label"] for row in table] == [names[0], "'=1+1", *names[2:]]
    assert [row["defined"] for row in table] == ["1", "1", "1", "0"]
    places = [[float(row[axis]) for axis in "lps"] for row in table[:3]]
    np.testing.assert_allclose(places, np.add(POINTS, [1.5, 0, 0]), atol=1e-4)


@pytest.mark.parametrize(("space", "unit"), [("LPS", "mm"), ("RAS", "um")])
def test_every_kind_of_markup_turns_with_the_tissue(command, tmp_path, space, unit):
    signs = FLIP if space == "RAS" else np.ones(3)
    scale = signs * (1000 if unit == "um" else 1)
    axes = Rotation.random(rng=np.random.default_rng(3)).as_matrix()

    def markups(points, axes):
        def markup(kind, count, **more):
            controls = [{"position": list(point * scale)} for point in points[:count]]
            if count > 1:
                controls.append({"position": [1.0, 2.0, 3.0], "positionStatus": "missing"})
            stated = {"coordinateSystem": space, "coordinateUnits": unit}
            return {"type": kind, **stated, "controlPoints": controls, **more}

        own, centre = signs[:, None] * axes, points[0] * scale
        box = {"center": list(centre), "orientation": list(own.ravel()), "size": [40, 50, 60]}
        base = np.block([[own, centre[:, None]], [np.eye(4)[3]]])
        plane = {**box, "normal": list(own[:, 2]), "baseToNode": list(base.ravel())}
        return [
            *(markup(kind, 3) for kind in ["Fiducial", "Angle", "Curve", "ClosedCurve"]),
            markup("Line", 2, measurements=[{"name": "length"}]),
            markup("Plane", 1, planeType="pointNormal", **plane),
            markup("Plane", 3, planeType="threePoints", **plane),
            markup("ROI", 1, roiType="Box", **box),
            markup("ROI", 0, **box),
        ]

    def flatten(value):
        if isinstance(value, dict):
            value = list(value.items())
        if isinstance(value, list | tuple):
            return [leaf for part in value for leaf in flatten(part)]
        return [value]

    given = markups(POINTS, axes)
    given[4]["measurements"][0] |= {"value": 4.1, "controlPointValues": [0, 4.1]}
    put(tmp_path / "a.mrk.json", json.dumps({"markups": given}).encode("utf-16"))
    command(*deform(tmp_path), *TURN, "--points", "a.mrk.json", "b.mrk.json")
    turn = Rotation.from_euler("z", 30, degrees=True).as_matrix()
    expected = markups((POINTS - 10) @ turn.T + 10, turn @ axes)
    moved = json.loads((tmp_path / "b.mrk.json").read_text())["markups"]
    for found, right in zip(flatten(moved), flatten(expected), strict=True):
        assert found == (right if isinstance(right, str) else pytest.approx(right, 2e-4, 2e-3))
    to_table = (*deform(tmp_path), *TURN, "--points", "a.mrk.json", "b.csv")
    assert "plane or ROI" in refusal(tmp_path, *to_table)
