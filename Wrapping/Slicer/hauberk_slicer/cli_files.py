"""The files that Slicer exchanges with a command-line module, all in LPS.

Readers give the world's coordinates, and writers take them. The process has no scene, so this uses
the SimpleITK and VTK that come with Slicer.
"""

import json
import re
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

import hauberk

from .cli_world import FLIP, NodeFile, moved_field, moved_image, moved_model
from .reading import explained, readable


def read_picture(file: NodeFile) -> Any:
    with explained("read", file.path):
        return moved_image(sitk.ReadImage(file.path), file.to_world)


def read_image(file: NodeFile, labels: bool = False, scan: NodeFile | None = None) -> Any:
    """A scan, or with `labels` a segmentation, which may have been drawn on `scan`."""
    if file.is_slicers:
        return read_picture(file)
    with readable(Path(file.path), labels, [f"--scan={scan.path}"] if scan else []) as path:
        return read_picture(file._replace(path=str(path)))


def placed_like(image: Any, array: Any) -> hauberk.Volume:
    return hauberk.Volume(array, image.GetSpacing(), image.GetOrigin(), image.GetDirection())


def read_mask(file: NodeFile | None) -> Any:
    """What lies in any segment or label."""
    if file is None:
        return None
    image = read_image(file, labels=True)
    if image.GetNumberOfComponentsPerPixel() == 1:
        return image
    return placed_like(image, sitk.GetArrayViewFromImage(image).any(axis=-1))


def mending(options: Namespace) -> dict[str, Any]:
    """The keywords that make a mask or a surface fit to print."""
    if options.within_body and options.within:
        raise ValueError("choose either Within the body or Within, and not both")
    within = "body" if options.within_body else read_mask(options.within)
    return {
        "within": within,
        "close": options.close,
        "min_size": options.min_size,
        "thicken": options.thicken,
    }


def label_numbers(text: str | None, segmentation: Any) -> list[int]:
    """The labels in a list, with commas, of segment names and label numbers."""
    if not text or not text.strip():
        return []
    if segmentation is None:
        raise ValueError(f"choose the segmentation that holds {text}")
    named: dict[str, list[int]] = {}
    for segment in hauberk.read_segments(segmentation):
        named.setdefault(segment.name, []).append(segment.label)
    numbers = []
    for word in [text] if text in named else map(str.strip, text.split(",")):
        if word not in named and not word.isdecimal():
            raise ValueError(f'no segment is named "{word}", and it is not a label number')
        numbers += named.get(word) or [int(word)]
    return numbers


def write_image(image: Any, file: NodeFile) -> None:
    with explained("write", file.path):
        sitk.WriteImage(moved_image(image, file.from_world), file.path)


def write_labels(image: Any, like: Any, file: NodeFile) -> None:
    """Writes labels with the segment names and colours of `like`."""
    whole = " ".join(f"0 {size - 1}" for size in image.GetSize())
    for key in like.GetMetaDataKeys():
        if re.match(r"Segment\d+_", key):
            image[key] = whole if key.endswith("_Extent") else like[key]
    for number, segment in enumerate(hauberk.read_segments(like)):
        image[f"Segment{number}_Layer"] = "0"
        image[f"Segment{number}_LabelValue"] = str(segment.label)
    write_image(image, file)


def write_transform(field: Any, file: NodeFile) -> None:
    """Writes a field that maps deformed to rest, which Slicer calls "from parent"."""
    field, path = moved_field(field, file.from_world), file.path
    if Path(path).suffix not in (".h5", ".hdf5", ".mat", ".tfm", ".txt"):
        raise ValueError(f"cannot write {path}: a transform is written as .h5, not as an image")
    transform = sitk.DisplacementFieldTransform(sitk.Cast(field, sitk.sitkVectorFloat64))
    Path(path).touch()  # HDF5 would print many lines about a folder that cannot be written
    with explained("write", path):
        sitk.WriteTransform(transform, path)


def _silently(algorithm: Any, failure: str) -> None:
    from vtkmodules.vtkCommonCore import vtkObject

    vtkObject.GlobalWarningDisplayOff()
    errors = []
    algorithm.AddObserver("ErrorEvent", lambda *_: errors.append(True))
    algorithm.Update()
    if errors or algorithm.GetErrorCode():
        raise OSError(failure)


def read_model(file: NodeFile) -> Any:
    """A `vtkPolyData` whose polygons are triangles."""
    from vtkmodules.vtkFiltersCore import vtkTriangleFilter
    from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

    path, reader = file.path, vtkXMLPolyDataReader()
    reader.SetFileName(path)
    failure = f"cannot read {path} as a .vtp model"
    if not Path(path).is_file() or not reader.CanReadFile(path):
        raise OSError(failure)
    _silently(reader, failure)
    model = reader.GetOutput()
    if model.GetNumberOfPoints() == 0:
        raise ValueError("the model is empty")
    space = model.GetFieldData().GetAbstractArray("SPACE")
    is_ras = space is not None and space.GetValue(0) == "RAS"
    model = moved_model(model, file.to_world @ FLIP if is_ras else file.to_world)
    if model.GetNumberOfStrips() > 0 or model.GetPolys().IsHomogeneous() not in (0, 3):
        model = vtkTriangleFilter()(model)
    return model


def read_markups(file: NodeFile | None, by_order: bool = True) -> Any:
    """A point list's points, selected or not, as rows.

    One that is not placed is left out, or refused where points are known `by_order`.
    """
    if file is None:
        return np.empty((0, 3))
    try:
        (markups,) = json.loads(Path(file.path).read_bytes())["markups"]
        flip = {"LPS": np.eye(4), "RAS": FLIP}[markups["coordinateSystem"]]
        units, points = markups.get("coordinateUnits", "mm"), markups.get("controlPoints", [])
        unplaced = [one for one in points if one.get("positionStatus", "defined") != "defined"]
        rows = np.array([[*one["position"], 1] for one in points if one not in unplaced], float)
        world = rows.reshape(len(rows), 4) @ (file.to_world @ flip)[:3].T
    except (AttributeError, KeyError, TypeError, ValueError):
        raise ValueError(f"cannot read {file.path} as one point list in a .mrk.json") from None
    if units != "mm":
        raise ValueError(f"the points in {file.path} are in {units}, not in mm")
    if unplaced and by_order:
        raise ValueError(f"the point {unplaced[0].get('label')} is not placed: place or delete it")
    return world


def read_points(
    model_file: NodeFile | None, markups: NodeFile | None, role: str, by_order: bool = True
) -> Any:
    """A `vtkPolyData` of whichever was chosen, a model or a point list; None for neither."""
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonCore import vtkPoints
    from vtkmodules.vtkCommonDataModel import vtkPolyData
    from vtkmodules.vtkFiltersGeneral import vtkVertexGlyphFilter

    if model_file and markups:
        raise ValueError(f"choose a model or a point list {role}, and set the other to None")
    if markups is None:
        return read_model(model_file) if model_file else None
    if not len(points := read_markups(markups, by_order)):
        raise ValueError(f"the point list {role} has no placed points")
    model = vtkPolyData()
    model.SetPoints(vtkPoints())
    model.GetPoints().SetData(numpy_to_vtk(points, deep=True))
    return vtkVertexGlyphFilter()(model)


def write_model(model: Any, file: NodeFile) -> None:
    from vtkmodules.vtkCommonCore import vtkStringArray
    from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

    model, path = moved_model(model, file.from_world), file.path
    if not path.lower().endswith(".vtp"):
        raise ValueError(f"a model is written as .vtp, not as {path}")
    Path(path).touch()
    space = vtkStringArray()
    space.SetName("SPACE")
    space.InsertNextValue("LPS")
    model.GetFieldData().AddArray(space)
    writer = vtkXMLPolyDataWriter()
    writer.SetFileName(path)
    writer.SetInputData(model)
    writer.SetCompressorTypeToNone()
    writer.EncodeAppendedDataOff()
    _silently(writer, f"cannot write {path}")
