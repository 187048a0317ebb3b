"""The files that Slicer exchanges with a command-line module, all in LPS.

The process has no scene, so this uses the SimpleITK and VTK that come with Slicer.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

import hauberk


@contextmanager
def _explained(verb: str, path: str) -> Iterator[None]:
    """ITK's errors begin with the place in its source, and end with the cause."""
    try:
        yield
    except RuntimeError as error:
        cause = re.sub(r"^.*ERROR: (\w+ ?\(0x\w+\): )?", "", str(error).strip().splitlines()[-1])
        raise OSError(f"cannot {verb} {path}: {cause}") from None


def read_image(path: str) -> Any:
    with _explained("read", path):
        return sitk.ReadImage(path)


def read_labels(path: str) -> Any:
    """A label map, or a segmentation whose segments do not overlap."""
    image = read_image(path)
    if image.GetNumberOfComponentsPerPixel() > 1:
        raise ValueError(
            "the segmentation has several layers, as overlapping segments do: collapse them in "
            "the Segmentations module, or export a label map"
        )
    return image


def placed_like(image: Any, array: Any) -> hauberk.Volume:
    return hauberk.Volume(array, image.GetSpacing(), image.GetOrigin(), image.GetDirection())


def read_mask(path: str | None) -> Any:
    """What lies in any segment or label."""
    if path is None:
        return None
    image = read_image(path)
    if image.GetNumberOfComponentsPerPixel() == 1:
        return image
    return placed_like(image, sitk.GetArrayViewFromImage(image).any(axis=-1))


def label_numbers(text: str | None, segmentation: Any) -> list[int]:
    """The labels in a list, with commas, of segment names and label numbers."""
    if not text or not text.strip():
        return []
    if segmentation is None:
        raise ValueError(f"choose the segmentation that holds {text}")
    named: dict[str, list[int]] = {}
    for key in segmentation.GetMetaDataKeys():
        if match := re.fullmatch(r"(Segment\d+)_LabelValue", key):
            name = segmentation.GetMetaData(f"{match[1]}_Name")
            named.setdefault(name, []).append(int(segmentation.GetMetaData(key)))
    numbers = []
    for word in [text] if text in named else map(str.strip, text.split(",")):
        if word not in named and not word.isdecimal():
            raise ValueError(f'no segment is named "{word}", and it is not a label number')
        numbers += named.get(word) or [int(word)]
    return numbers


def write_image(image: Any, path: str) -> None:
    with _explained("write", path):
        sitk.WriteImage(image, path)


def write_labels(image: Any, like: Any, path: str) -> None:
    """Writes labels with the segment names and colours of `like`, which has the same grid."""
    whole = " ".join(f"0 {size - 1}" for size in image.GetSize())
    for key in like.GetMetaDataKeys():
        if key.startswith("Segment"):
            image.SetMetaData(key, whole if key.endswith("_Extent") else like.GetMetaData(key))
    write_image(image, path)


def write_transform(field: Any, path: str) -> None:
    """Writes a field that maps deformed to rest, which Slicer calls "from parent"."""
    transform = sitk.DisplacementFieldTransform(sitk.Cast(field, sitk.sitkVectorFloat64))
    Path(path).touch()  # HDF5 would print many lines about a folder that cannot be written
    with _explained("write", path):
        sitk.WriteTransform(transform, path)


def _silently(algorithm: Any, failure: str) -> None:
    from vtkmodules.vtkCommonCore import vtkObject

    vtkObject.GlobalWarningDisplayOff()
    errors = []
    algorithm.AddObserver("ErrorEvent", lambda *_: errors.append(True))
    algorithm.Update()
    if errors or algorithm.GetErrorCode():
        raise OSError(failure)


def read_model(path: str) -> Any:
    """A `vtkPolyData` in LPS, whose polygons are triangles."""
    from vtkmodules.vtkCommonTransforms import vtkTransform
    from vtkmodules.vtkFiltersCore import vtkTriangleFilter
    from vtkmodules.vtkFiltersGeneral import vtkTransformPolyDataFilter
    from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

    reader = vtkXMLPolyDataReader()
    reader.SetFileName(path)
    failure = f"cannot read {path} as a .vtp model"
    if not Path(path).is_file() or not reader.CanReadFile(path):
        raise OSError(failure)
    _silently(reader, failure)
    model = reader.GetOutput()
    if model.GetNumberOfPoints() == 0:
        raise ValueError("the model is empty")
    space = model.GetFieldData().GetAbstractArray("SPACE")
    if space is not None and space.GetValue(0) == "RAS":
        turn = vtkTransform()
        turn.Scale(-1, -1, 1)
        model = vtkTransformPolyDataFilter(transform=turn)(model)
    if model.GetNumberOfStrips() > 0 or model.GetPolys().IsHomogeneous() not in (0, 3):
        model = vtkTriangleFilter()(model)
    return model


def read_points(path: str | None, points: Sequence[Sequence[float]], role: str) -> Any:
    """A `vtkPolyData` of whichever was chosen, a model or a point list; None for neither."""
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonCore import vtkPoints
    from vtkmodules.vtkCommonDataModel import vtkPolyData
    from vtkmodules.vtkFiltersGeneral import vtkVertexGlyphFilter

    if path and points:
        raise ValueError(f"choose a model or a point list {role}, and set the other to None")
    if not points:
        return read_model(path) if path else None
    model = vtkPolyData()
    model.SetPoints(vtkPoints())
    model.GetPoints().SetData(numpy_to_vtk(np.array(points, float), deep=True))
    return vtkVertexGlyphFilter()(model)


def write_model(model: Any, path: str) -> None:
    from vtkmodules.vtkCommonCore import vtkStringArray
    from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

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
