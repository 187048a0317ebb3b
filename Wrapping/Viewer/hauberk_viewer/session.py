"""The viewer's scene, and what its buttons do to it."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

import numpy as np
from trame_slicer.core import SlicerApp
from vtkmodules.vtkCommonCore import vtkOutputWindow

import hauberk
from hauberk_slicer import messages, segments
from hauberk_slicer.logic import TissueLogic
from hauberk_slicer.nodes import Node, Numbers, add_node, read_volume, remove_node

from . import files

_SOFT_TISSUE_WINDOW = (-200, 300)  # HU


def _sight_line(view: Any) -> Numbers:
    node = view.get_view_node()
    if node.IsA("vtkMRMLSliceNode"):
        return np.array([node.GetSliceToRAS().GetElement(row, 2) for row in range(3)])
    return np.array(view.renderer().GetActiveCamera().GetDirectionOfProjection())


def _segment_id(node: Node, word: str) -> str:
    """Of the segment with this name, ID or label number."""
    found = {key: node.GetSegmentation().GetSegment(key) for key in segments.segment_ids(node)}
    for spell in (
        lambda key: found[key].GetName(),
        str,
        lambda key: str(found[key].GetLabelValue()),
    ):
        keys = [key for key in found if spell(key) == word]
        if len(keys) > 1:
            raise ValueError(f'"{word}" could be any of the segments {", ".join(keys)}')
        if keys:
            return keys[0]
    names = ", ".join(segment.GetName() for segment in found.values())
    raise ValueError(f'the segmentation has no segment "{word}"; it has {names}')


class Session:
    """A scan and its tissue."""

    def __init__(self, options: Namespace) -> None:
        self.title = options.scan.name
        self.app = SlicerApp()
        vtkOutputWindow.GetInstance().SetDisplayModeToNever()
        self.logic = TissueLogic(self.app.scene, device=options.device)
        self._out = options.out
        self._element_size = options.element_size
        self._line: Node = None
        self._view: Any = None  # that the mouse is over

        if options.segmentation is None and (options.fix or options.detach):
            raise ValueError("--fix and --detach need --segmentation")
        with messages.warnings_to(messages.log):
            scan = files.load_scan(self.app, options)
            segmentation = options.segmentation and files.load_segmentation(self.app, options)
        if hauberk.image_kind(read_volume(scan)) == "ct":
            scan.CreateDefaultDisplayNodes()
            scan.GetDisplayNode().AutoWindowLevelOff()
            scan.GetDisplayNode().SetWindowLevelMinMax(*_SOFT_TISSUE_WINDOW)
        self.logic.select(scan, segmentation)
        for name in options.fix:
            self.logic.set_material(_segment_id(segmentation, name), Fixed=True)
        for name in options.detach:
            self.logic.set_material(_segment_id(segmentation, name), Detached=True)

    def start(self) -> None:
        """Makes the tissue, and shows it in the views that the page has made."""
        self.logic.start(self._element_size)
        self.app.display_manager.show_volume_in_slice_background(self.logic.preview)
        self.app.display_manager.reset_views()
        display = self.logic.handles.GetDisplayNode()
        display.SetGlyphScale(4)
        display.SetSelectedColor(1, 0.85, 0)
        display.SetPointLabelsVisibility(False)
        display.SetOccludedVisibility(True)
        for view in self.app.view_manager.get_views():

            def enter(*_: object, view: Any = view) -> None:
                self._view = view

            view.interactor().AddObserver("MouseMoveEvent", enter, 1000)

    def cancel(self) -> None:
        """Stops waiting for a click."""
        self.app.markups_logic.disable_place_mode()
        remove_node(self._line)
        self._line = None

    def place_handle(self) -> str:
        self.app.markups_logic.place_node(self.logic.handles)
        return "Click on tissue, then drag the handle."

    def let_go(self) -> str:
        self.logic.handles.RemoveAllControlPoints()
        return "The handles are removed. Settle lets the tissue spring back."

    def draw_cut(self, on_drawn: Callable[[], object]) -> str:
        line = self._line = add_node(self.app.scene, "vtkMRMLMarkupsLineNode", "Cut")
        line.CreateDefaultDisplayNodes()

        def count_ends(node: Node, _: str) -> None:
            if node.GetNumberOfDefinedControlPoints() == 2:
                on_drawn()

        line.AddObserver(line.PointPositionDefinedEvent, count_ends)
        self.app.markups_logic.place_node(line)
        return "Click on both ends of the cut."

    def cut(self) -> str:
        """Cuts along the line that was drawn, into the screen: a disc with that diameter."""
        if self._line is None:
            raise ValueError("draw the cut first")
        start, end = (np.array(self._line.GetNthControlPointPositionWorld(n)) for n in range(2))
        self.cancel()
        normal, length = np.cross(end - start, _sight_line(self._view)), np.linalg.norm(end - start)
        if np.linalg.norm(normal) < 1e-3:
            raise ValueError("the cut's ends are at the same place")
        plane = add_node(self.app.scene, "vtkMRMLMarkupsPlaneNode", "Cut")
        try:
            plane.SetPlaneType(plane.PlaneTypePointNormal)
            plane.AddControlPointWorld((start + end) / 2)
            plane.SetNormalWorld(normal / np.linalg.norm(normal))
            plane.SetSizeMode(plane.SizeModeAbsolute)
            plane.SetSize(length, length)
            self.logic.cut(plane)
        finally:
            remove_node(plane)
        return f"Cut {length:.0f} mm. Drag a handle beside the cut to open it."

    def settle(self) -> str:
        self.logic.settle()
        return f"Settled. {messages.spell_forces(self.logic.forces)}"

    def undo(self) -> str:
        self.logic.undo()
        return "Undone."

    def reset(self) -> str:
        self.logic.reset()
        return "Back to the scan."

    def save(self) -> str:
        return f"Saved in {files.save(self.logic, self._out)}"
