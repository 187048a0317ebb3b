"""The materials table: an ordinary table node, with a row for each segment and range of values."""

import re
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import slicer
from vtkmodules.vtkCommonCore import vtkBitArray, vtkStringArray

import hauberk

from .nodes import Node
from .segments import segment_ids

Row = dict[str, Any]
"""From a column's name to text, a number, None for an empty number, or a tick."""

_LIMITS = {"Stretch": "stretch", "Compress": "compress", "Shear": "shear", "kPa": "modulus_kpa"}
_TICKS = ("Fixed", "Detached")
_TICK_WORDS = {"": False, "0": False, "false": False, "1": True, "true": True}
_NUMBERS = (*_LIMITS, "Lower", "Upper", "Least mL")
COLUMNS = ("Name", *_TICKS, *_NUMBERS, "Segment")

_SOFT = {"Stretch": 0.3, "Compress": 0.3, "Shear": 0.3, "kPa": 25}
_RIGID = {"Stretch": 0, "Compress": 0, "Shear": 0, "kPa": 1e7}
_LOOSE = {"Compress": 0.35, "Shear": 0.3}
_CT: list[Row] = [  # the "ct" preset
    {"Name": "fat", "Lower": -500, "Upper": -30, "Stretch": 0.4, **_LOOSE, "kPa": 3},
    {"Name": "lung", "Upper": -500, "Stretch": 0.5, **_LOOSE, "kPa": 2},
    {"Name": "muscle", "Lower": -30, "Upper": 300, **_SOFT},
    {"Name": "bone", "Lower": 300, **_RIGID, "Fixed": True, "Least mL": 2},
    {"Name": "dense piece", "Lower": 300, **_SOFT},
]


def is_ct(scan: hauberk.Volume) -> bool:
    """Whether the scan has values as low as air's, and as high as tissue's."""
    return bool(np.nanmin(scan.array) < -500 < np.nanmax(scan.array))


def skin_value(scan: hauberk.Volume) -> float:
    """A first guess at the value between air and tissue."""
    if is_ct(scan):
        return -300
    least = float(np.nanmin(scan.array))
    above = scan.array[scan.array > least]
    if above.size == 0:
        return least
    return float(f"{least + (float(np.median(above)) - least) / 4:.6g}")


def default_rows(scan: hauberk.Volume | None, segmentation: Node) -> list[Row]:
    """Beside a scan, a segment starts without numbers, so that the scan's values decide."""
    rows: list[Row] = []
    for key in [] if segmentation is None else segment_ids(segmentation):
        name = segmentation.GetSegmentation().GetSegment(key).GetName()
        rows.append({"Name": name, "Segment": key, **({} if scan else _SOFT)})
    if scan is not None:
        rows += _CT if is_ct(scan) else [{"Name": "tissue", "Lower": skin_value(scan), **_SOFT}]
    return rows


def _tick(value: object, column: str) -> bool:
    if not isinstance(value, str):
        return bool(value)
    if value.strip().lower() not in _TICK_WORDS:
        raise ValueError(f"{column} must be true or false, not {value}")
    return _TICK_WORDS[value.strip().lower()]


def _cell(column: str, value: object) -> Any:
    if column not in COLUMNS:
        raise ValueError(f"the columns are {', '.join(COLUMNS)}, not {column}")
    if column in _TICKS:
        return int(_tick(value, column))
    text = "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
    # Slicer saves tables as text that cannot hold double quotes, tabs or line breaks.
    if column == "Segment":
        text = re.sub(r'["%]|[^\S ]|^ | $', lambda found: quote(found[0]), text)
    return re.sub(r"\s", " ", text).replace('"', "'")


def write_rows(table: Node, rows: Sequence[Row]) -> None:
    with slicer.util.NodeModify(table):
        table.RemoveAllColumns()
        for column in COLUMNS:
            cells = vtkBitArray() if column in _TICKS else vtkStringArray()
            cells.SetName(column)
            cells.SetNumberOfValues(len(rows))
            table.GetTable().AddColumn(cells)
            for index, row in enumerate(rows):
                cells.SetValue(index, _cell(column, row.get(column)))
        table.SetUseColumnTitleAsColumnHeader(True)
        table.Modified()


def edit_row(table: Node, name: str, values: Mapping[str, object]) -> None:
    """Sets cells of the first row that has this name or segment ID."""
    cells = {column: _cell(column, value) for column, value in values.items()}
    for index in range(table.GetNumberOfRows()):
        if name in (_text(table, index, "Name"), unquote(_text(table, index, "Segment"))):
            for column, cell in cells.items():
                table.GetTable().GetColumnByName(column).SetValue(index, cell)
            table.GetTable().Modified()
            return
    raise ValueError(f"the materials table has no row {name}")


def _text(table: Node, index: int, column: str) -> str:
    cells = table.GetTable().GetColumnByName(column)
    if cells is None:
        raise ValueError(f"the materials table has lost its column {column}")
    return str(cells.GetValue(index)).strip()


def _number(text: str, column: str, name: str) -> float | None:
    try:
        if not text or isfinite(float(text)):
            return float(text) if text else None
    except ValueError:
        pass
    raise ValueError(f"{column} of {name} must be a number, not {text}")


def read_rows(table: Node) -> list[Row]:
    rows = []
    for index in range(table.GetNumberOfRows()):
        texts = {column: _text(table, index, column) for column in COLUMNS}
        name = texts["Name"] or f"row {index + 1}"
        row: Row = {"Name": name, "Segment": unquote(texts["Segment"])}
        row |= {column: _tick(texts[column], column) for column in _TICKS}
        row |= {column: _number(texts[column], column, name) for column in _NUMBERS}
        rows.append(row)
    return rows


def has_material(row: Row) -> bool:
    return bool(row["Fixed"]) or any(row[column] is not None for column in _LIMITS)


def _material(row: Row) -> dict[str, Any]:
    usual = _RIGID if row["Fixed"] else _SOFT
    material = {
        key: usual[column] if row[column] is None else row[column]
        for column, key in _LIMITS.items()
    }
    material["fixed"] = row["Fixed"]
    if row["Least mL"] is not None:
        material["min_ml"] = row["Least mL"]
    return material


def materials_of(rows: Sequence[Row], labels: Mapping[str, int]) -> list[dict[str, Any]]:
    """The rows as a materials file's list. Segments of one material share an entry, for speed."""
    segments: dict[str, dict[str, Any]] = {}
    ranges = []
    for row in rows:
        material, bounds = _material(row), [row["Lower"], row["Upper"]]
        if row["Segment"] and bounds != [None, None]:
            raise ValueError(f"{row['Name']} is a segment, so it cannot have Lower or Upper")
        if row["Detached"] and not row["Segment"]:
            raise ValueError(f"{row['Name']} is not a segment, so it cannot be detached")
        if row["Segment"] and has_material(row):
            entry = {"name": row["Name"], "labels": [], **material}
            segments.setdefault(repr(material), entry)["labels"].append(labels[row["Segment"]])
        elif bounds != [None, None]:
            ranges.append({"name": row["Name"], "range": bounds, **material})
        elif has_material(row):
            raise ValueError(f"{row['Name']} needs a Segment, a Lower or an Upper")
    if not segments and not ranges:
        raise ValueError("no row of the materials table has a material")
    return [*segments.values(), *ranges]
