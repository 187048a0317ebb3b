"""Dragging and cutting tissue on a Slicer scene: all that a panel needs to call.

    logic = TissueLogic(scene, on_message=print)
    logic.select(volume, segmentation)  # either or both; fills the table `logic.materials`
    logic.set_material("spine", Fixed=True)
    logic.start()  # now each control point of `logic.handles` is a handle
    logic.move_handle(logic.add_handle((10, 90, 0)), (10, 80, 0))
    transform, deformed = logic.keep()

Points are in the world's RAS millimetres.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

import hauberk

from . import markers, materials, messages, segments
from .nodes import (
    Node,
    Numbers,
    add_node,
    lattice_of,
    matrix_between,
    read_volume,
    remove_node,
    write_transform,
    write_volume,
)
from .preview import Preview, references, remove_preview
from .slices import copy_display
from .tissue import Progress, Tissue

_MODULE = "HauberkTissue"
_VERSION = 1


class TissueLogic:
    """One deformation of one scene. Everything that it knows is saved with the scene.

    on_message
        Called with "error", "warning" or "status", and a text. Methods raise their errors, as
        `messages.FAILURES`; only those that come of moving a marker are sent here instead.
    progress
        Called with a fraction during long work. An exception from it cancels the work.
    on_change
        Called when the history or `running` has changed, for a panel to refresh itself.
    """

    handle_radius = 10.0
    """In mm, for the handles that are placed from now on."""
    sweeps = 8
    """Of relaxation, after each frame of a drag."""

    def __init__(
        self,
        scene: Any,
        on_message: messages.Listener = messages.log,
        progress: Progress = None,
        on_change: Callable[[], object] = lambda: None,
        device: str = "auto",
    ) -> None:
        self.scene = scene
        self.on_message = on_message
        self.progress = progress
        self.on_change = on_change
        self.device = device
        self._live: tuple[Tissue, Preview] | None = None
        self._markers = markers.Markers(None, None, {})
        self._settings: dict[str, Any] = {}
        self._lattice: Numbers = np.eye(4)  # of the source, to which the steps' points belong
        self._observers: list[tuple[Any, int]] = []
        self._needed: list[Node] = []
        self._loose: dict[str, Numbers] = {}  # markers that found no tissue, and where
        self._busy = False
        self._frames: int | None = None  # of the present drag
        self._snap_mode: int | None = None

    def __del__(self) -> None:
        self.close()  # a scene that is collected with this would call observers that are half gone

    @property
    def parameters(self) -> Node:
        """The node that holds the history and refers to all the others; None before `select`."""
        nodes = self.scene.GetNodesByClass("vtkMRMLScriptedModuleNode")
        return next((n for n in reversed(list(nodes)) if n.GetModuleName() == _MODULE), None)

    def _reference(self, role: str) -> Node:
        parameters = self.parameters
        return None if parameters is None else parameters.GetNodeReference(role)

    @property
    def volume(self) -> Node:
        return self._reference("volume")

    @property
    def segmentation(self) -> Node:
        return self._reference("segmentation")

    @property
    def materials(self) -> Node:
        """The table node, whose columns are `materials.COLUMNS`. `start` applies its edits."""
        return self._reference("materials")

    @property
    def handles(self) -> Node:
        """The point list. Placing a point grabs, moving it drags, and deleting it lets go."""
        return self._reference("handles")

    @property
    def running(self) -> bool:
        return self._live is not None

    @property
    def can_undo(self) -> bool:
        return self._live is not None and bool(self._live[0].steps)

    @property
    def element_size(self) -> float:
        """As last given to `start`."""
        return float(self._settings.get("element_size", 0))

    @property
    def models(self) -> dict[str, Node]:
        """The models that follow, by "skin", "segment ID" and "model ID"."""
        followers = {} if self._live is None else self._live[1].followers
        return {key: follower.node for key, follower in followers.items()}

    @property
    def preview(self) -> Node:
        """The volume that slice views show in place of `volume`; None without one."""
        slices = None if self._live is None else self._live[1].slices
        return None if slices is None else slices.node

    @property
    def body(self) -> hauberk.Body[hauberk.Volume]:
        """For measuring only. It lies in the source's RAS, before any parent transform."""
        return self._tissue.body

    @property
    def _source(self) -> Node:
        return self.volume or self.segmentation

    @property
    def _started(self) -> tuple[Tissue, Preview]:
        if self._live is None:
            raise ValueError("start the deformation first")
        return self._live

    @property
    def _tissue(self) -> Tissue:
        return self._started[0]

    @contextmanager
    def _working(self) -> Iterator[None]:
        """Sends warnings to the user, and ignores the events of our own changes."""
        was_busy, self._busy = self._busy, True
        try:
            with messages.warnings_to(self.on_message):
                yield
        finally:
            self._busy = was_busy

    def select(self, volume: Node = None, segmentation: Node = None) -> None:
        """Chooses what to deform, and fills the materials table. It ends any deformation."""
        source = volume or segmentation
        if source is None:
            raise ValueError("choose a volume or a segmentation")
        for node in (volume, segmentation):
            matrix_between(node, None)
            if node is not None and node.GetAttribute("Hauberk.Shows"):
                raise ValueError(f"{node.GetName()} is only a preview: keep the result first")
        rows = materials.default_rows(volume and read_volume(volume), segmentation)
        self.stop()
        parameters = self.parameters
        if parameters is None:
            parameters = add_node(self.scene, "vtkMRMLScriptedModuleNode", _MODULE)
            parameters.SetModuleName(_MODULE)
        parameters.SetNodeReferenceID("volume", volume and volume.GetID())
        parameters.SetNodeReferenceID("segmentation", segmentation and segmentation.GetID())
        if self.materials is None:
            table = add_node(self.scene, "vtkMRMLTableNode", "Hauberk materials")
            parameters.SetNodeReferenceID("materials", table.GetID())
        materials.write_rows(self.materials, rows)
        self.on_change()

    def set_material(self, name: str, **cells: object) -> None:
        """Edits the row of this name or segment ID, as in `set_material("liver", kPa=5)`."""
        if self.materials is None:
            raise ValueError("choose a volume or a segmentation first")
        materials.edit_row(self.materials, name, cells)

    def start(self, element_size: float = 0) -> None:
        """Makes the tissue from the table. Called again, it redoes the history under the edits.

        `element_size`, in mm, gives a coarser and quicker lattice; 0 takes the voxels.
        """
        if self._source is None or self.materials is None:
            raise ValueError("choose a volume or a segmentation first")
        settings = {"rows": materials.read_rows(self.materials), "element_size": element_size}
        self._build(settings)

    def resume(self) -> bool:
        """Takes up the deformation of a loaded scene, and tells whether there was one."""
        saved = self._saved()
        if not saved or self._source is None:
            return False
        self._build(saved["settings"])
        return True

    def stop(self) -> None:
        """Ends the deformation: removes its handles, history and preview, but not the table."""
        self.close()
        if (parameters := self.parameters) is not None:
            remove_preview(parameters)
            remove_node(self.handles)
            parameters.RemoveNodeReferenceIDs("followed")
            parameters.UnsetParameter("History")
        self.on_change()

    def close(self) -> None:
        """Frees the tissue and stops watching the scene, which keeps all that `resume` needs."""
        for subject, tag in self._observers:
            subject.RemoveObserver(tag)
        if self._frames and self._live is not None and self._live[1].slices is not None:
            self._live[1].slices.end_drag()
        self._observers, self._loose, self._frames, self._live = [], {}, None, None
        self._needed = []

    def _saved(self) -> dict[str, Any]:
        text = "" if self.parameters is None else self.parameters.GetParameter("History")
        saved: dict[str, Any] = json.loads(text or "{}")
        if saved and saved.get("version") != _VERSION:
            raise ValueError("the scene's deformation was saved by another version of Hauberk")
        return saved

    def _save(self) -> None:
        saved = {"version": _VERSION, "settings": self._settings, "steps": self._tissue.steps}
        saved |= {"markers": self._markers.keys, "lattice": self._lattice}
        text = json.dumps(saved, separators=(",", ":"), default=lambda array: array.tolist())
        self.parameters.SetParameter("History", text)

    def _check_source(self, lattice: object) -> Numbers:
        """Gives the source's lattice, which must be that of the history if there is one."""
        source = self._source
        matrix_between(source, None)
        now = lattice_of(source) if source is self.volume else segments.lattice_of(source)
        if lattice is not None and not np.allclose(now, np.asarray(lattice), atol=1e-3):
            raise ValueError(
                f"{source.GetName()} has been moved or resampled since the deformation began: "
                "put it back, or stop and start anew"
            )
        return now

    def _build(self, settings: dict[str, Any]) -> None:
        saved = self._saved()
        steps, keys = saved.get("steps", []), saved.get("markers", {})
        rows, size = settings["rows"], settings["element_size"]
        with self._working():
            lattice = self._check_source(saved.get("lattice") if steps else None)
            tissue = Tissue(self.volume, self.segmentation, rows, size, self.device)
            tissue.replay(steps, self.progress)
            preview = Preview(self.parameters, tissue, rows, self.device)
            self.close()
            self._live, self._settings, self._lattice = (tissue, preview), settings, lattice
            if self.handles is None:
                node = add_node(self.scene, "vtkMRMLMarkupsFiducialNode", "Handle", self._source)
                node.CreateDefaultDisplayNodes()
                self.parameters.SetNodeReferenceID("handles", node.GetID())
            self._take_parent()
            self._markers = markers.Markers(self.handles, self._source, keys)
            self._markers.write(tissue.handles)
            self._watch()
            self._save()
        self._on_markers()
        self.on_change()

    def _watch(self) -> None:
        handles, source = self.handles, self._source
        for subject, event, call in (
            (handles, handles.PointPositionDefinedEvent, self._on_markers),
            (handles, handles.PointModifiedEvent, self._on_markers),
            (handles, handles.PointRemovedEvent, self._on_markers),
            (handles, handles.PointStartInteractionEvent, self._on_drag_start),
            (handles, handles.PointEndInteractionEvent, self._on_drag_end),
            (source, source.TransformModifiedEvent, self._on_source),
            (source, "ModifiedEvent", self._on_source),
            (self.scene, self.scene.NodeRemovedEvent, self._on_node_removed),
            (self.scene, self.scene.StartCloseEvent, self._on_scene_close),
        ):
            self._observers.append((subject, subject.AddObserver(event, self._observer(call))))
        self._needed = [node for node in (handles, self.volume, self.segmentation) if node]

    def _observer(self, call: Callable[[], None]) -> Callable[..., None]:
        def observe(*_: object) -> None:
            try:
                if not self._busy and self.running:
                    call()
            except messages.FAILURES as error:
                self.on_message("error", str(error))

        return observe

    def _on_scene_close(self) -> None:
        self.close()
        self.on_change()

    def _on_node_removed(self) -> None:
        if self.parameters is None or not all(map(self.scene.IsNodePresent, self._needed)):
            self.stop()
            self.on_message("warning", "the deformation has ended, as one of its nodes was deleted")

    def _on_source(self) -> None:
        if self._source is None or not all(map(self.scene.IsNodePresent, self._needed)):
            return
        try:
            self._check_source(self._lattice)
        except ValueError as error:
            self.close()
            self.on_change()
            self.on_message("warning", f"the deformation is paused, as {error}")
            return
        if self.handles.GetTransformNodeID() != self._source.GetTransformNodeID():
            with self._working():
                self._take_parent()

    def _take_parent(self) -> None:
        self.handles.SetAndObserveTransformNodeID(self._source.GetTransformNodeID())
        self._started[1].take_parent()

    def _on_drag_start(self) -> None:
        self._frames = 0
        # A marker that snapped to the model, which follows the marker, could never leave it.
        if (display := self.handles.GetDisplayNode()) is not None and self._snap_mode is None:
            self._snap_mode = display.GetSnapMode()
            with self._working():
                display.SetSnapMode(display.SnapModeUnconstrained)

    def _on_drag_end(self) -> None:
        frames, self._frames = self._frames, None
        with self._working():
            if self._snap_mode is not None:
                self.handles.GetDisplayNode().SetSnapMode(self._snap_mode)
                self._snap_mode = None
            if frames:
                self._started[1].update_models(dragging=False)
                self._finish_step()
        self._on_markers()

    def _on_markers(self) -> None:
        tissue, preview = self._started
        with self._working():
            placed = self._markers.read()
            if gone := [key for key in tissue.handles if key not in placed]:
                tissue.do({"do": "release", "keys": gone, "sweeps": self.sweeps})
            for key, handle in tissue.handles.items():
                handle.label = placed[key].label
            frame = {
                key: placed[key].at.tolist()
                for key, handle in tissue.handles.items()
                if not placed[key].is_at(handle.at)
            }
            if frame:
                tissue.drag(frame, self.sweeps, continues=bool(self._frames))
            if gone or frame:
                preview.update_models(dragging=bool(frame) and self._frames is not None)
            if frame:
                self._tell_reach()
            if frame and self._frames is not None:
                self._frames += 1
                preview.update_slices(dragging=True)
            elif gone or frame:
                self._finish_step()
            if self._frames is None:
                self._grab_new(placed)

    def _grab_new(self, placed: dict[str, markers.Marker]) -> None:
        for key, (at, label) in placed.items():
            if key in self._tissue.handles or np.array_equal(at, self._loose.get(key, ())):
                continue
            try:
                self._tissue.grab(key, label, at, self.handle_radius)
            except ValueError as error:
                self._loose[key] = at
                self.on_message("error", f"{label} holds nothing: {error}")
            else:
                self._loose.pop(key, None)
                self._save()
                self.on_change()

    def _tell_reach(self) -> None:
        reach = self.body.reach
        labels = {handle.number: handle.label for handle in self._tissue.handles.values()}
        if reach.reached < 1 and reach.stopped in labels:
            holder = labels.get(reach.held_by) if isinstance(reach.held_by, int) else None
            text = f"{labels[reach.stopped]} is held back by {holder or 'fixed tissue'}"
            self.on_message("status", text)

    def _finish_step(self) -> None:
        self._markers.write(self._tissue.handles)
        self._save()
        self._started[1].update_slices(dragging=False)
        self.on_change()

    @contextmanager
    def _step(self) -> Iterator[Tissue]:
        """Brings the markers and the preview up to date after a change to the tissue."""
        tissue, preview = self._started
        held = set(tissue.handles)
        with self._working():
            yield tissue
            for key in held - set(tissue.handles):
                self._markers.remove(key)
            preview.rebuild_models()
            self._finish_step()

    def add_handle(self, point: Sequence[float]) -> int:
        """Places a marker, which takes hold of the tissue there, and gives its index."""
        tissue, handles = self._tissue, self.handles
        with self._working():
            index = int(handles.AddControlPointWorld([float(value) for value in point]))
            key = list(self._markers.indices())[index]
            at, label = self._markers.read()[key]
            try:
                tissue.grab(key, label, at, self.handle_radius)
            except messages.FAILURES:
                handles.RemoveNthControlPoint(index)
                raise
            self._save()
        self.on_change()
        return index

    def move_handle(self, index: int, point: Sequence[float]) -> None:
        """Moves a marker as the mouse would. It comes back to where the tissue could follow."""
        if not self.running or not 0 <= index < self.handles.GetNumberOfControlPoints():
            raise ValueError(f"there is no handle {index}")
        if not np.isfinite(point).all():
            raise ValueError("a handle's place must be finite")
        self.handles.SetNthControlPointPositionWorld(index, [float(value) for value in point])

    @contextmanager
    def dragging(self) -> Iterator[None]:
        """Makes the block's moves one drag: a single step to undo, with quick slices meanwhile."""
        if not self.running:
            raise ValueError("start the deformation first")
        self._on_drag_start()
        try:
            yield
        finally:
            if self.running:
                self._on_drag_end()

    def follow(self, model: Node) -> Node:
        """Gives a copy of a model of the undeformed scan, which follows the tissue in its stead."""
        preview = self._started[1]
        if model is None or model in self.models.values():
            raise ValueError("choose a model of the undeformed scan")
        with self._working():
            node = preview.add_model(model)
            if model not in references(self.parameters, "followed"):
                self.parameters.AddNodeReferenceID("followed", model.GetID())
        return node

    def cut(self, plane: Node) -> None:
        """Parts the present shape across a markups plane: a disc as wide as its longer side."""
        with self._step() as tissue:
            tissue.do({"do": "cut", **markers.disc_of(plane, self._source)})

    def settle(self) -> None:
        """Finds the shape of least energy for the handles as they are. This takes seconds."""
        with self._step() as tissue:
            tissue.do({"do": "settle"}, self.progress)

    def undo(self) -> None:
        """Takes back the last grab, drag, release, cut, settling or reset."""
        with self._step() as tissue:
            tissue.undo(self.progress)

    def reset(self) -> None:
        """Returns to the scan, without handles or cuts. It can be undone."""
        with self._step() as tissue:
            tissue.do({"do": "reset"})

    def keep(self) -> tuple[Node, Node]:
        """Gives a new grid transform node and a new volume node of the present shape.

        Both lie under the source's parent transform. Put under the new transform, a node of the
        source's space moves with the tissue. Without a volume, the new volume is a label map.
        """
        tissue, source = self._tissue, self._source
        with self._working():
            field, image = tissue.body.transform(), tissue.image()
            name = source.GetName()
            transform = add_node(self.scene, "vtkMRMLGridTransformNode", f"{name} warp", source)
            write_transform(transform, field)
            kind = "vtkMRMLLabelMapVolumeNode" if tissue.is_labels else "vtkMRMLScalarVolumeNode"
            volume = add_node(self.scene, kind, f"{name} deformed", source)
            write_volume(volume, image)
            copy_display(source, volume)
        return transform, volume

    def fill_closed_surfaces(self, segmentation: Node, smooth: float | None = None) -> int:
        """`segments.fill_closed_surfaces`, on this device and with its warnings as messages."""
        if segmentation is None:
            raise ValueError("choose a segmentation")
        with self._working():
            return segments.fill_closed_surfaces(segmentation, smooth, self.device)
