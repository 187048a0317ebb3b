"""Dragging and cutting tissue on a Slicer scene: all that a panel needs to call.

    logic = TissueLogic(scene, on_message=print)
    logic.select(volume, segmentation)  # either or both; fills the table `logic.materials`
    logic.set_material("spine", Fixed=True)
    logic.start()  # now each control point of `logic.handles` is a handle
    logic.move_handle(logic.add_handle((10, 90, 0)), (10, 80, 0))
    transform, deformed = logic.keep()

Points are in the world's RAS millimetres.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np

import hauberk

from . import history, inputs, markers, materials, messages, segments
from .nodes import (
    Node,
    Numbers,
    add_node,
    matrix_between,
    references,
    remove_node,
    write_transform,
    write_volume,
)
from .preview import Preview, remove_preview
from .slices import copy_display
from .tissue import Progress, Tissue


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
    """Of relaxation, after each frame of a drag by ChainMail."""
    drag_model: Literal["auto", "elastic", "chainmail"] = "auto"
    """What moves tissue in a drag. "auto" is elastic where that keeps up, and some is fixed."""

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
        self._gesture: markers.Gesture | None = None
        self._parameters: Node = None
        self._stamps: dict[Node, object] = {}  # of the inputs, when the tissue was made
        self._paused = ""  # why

    def __del__(self) -> None:
        self.close()  # a scene that is collected with this would call observers that are half gone

    @property
    def parameters(self) -> Node:
        """The node that holds the history and refers to all the others; None before `select`."""
        if self._parameters is None or not self.scene.IsNodePresent(self._parameters):
            self._parameters = history.find_node(self.scene)
        return self._parameters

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
        self._follow_inputs()
        return self._tissue.body

    @property
    def _source(self) -> Node:
        return self.volume or self.segmentation

    @property
    def _started(self) -> tuple[Tissue, Preview]:
        if self._live is None:
            raise ValueError(self._paused or "start the deformation first")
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
        rows = materials.default_rows(volume, segmentation)
        self.stop()
        parameters = self._parameters = self.parameters or history.new_node(self.scene)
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

        `element_size`, in mm, gives a coarser and quicker lattice. 0 takes the voxels, or for a
        large scan the finest lattice that can be settled.
        """
        if self._source is None or self.materials is None:
            raise ValueError("choose a volume or a segmentation first")
        rows = materials.read_rows(self.materials)
        settings = {"rows": rows, "body": materials.needs_patient(rows, self.volume)}
        self._build(
            settings | {"element_size": element_size, "lattice_size": element_size or "auto"}
        )
        notes = []
        if not element_size and (chosen := self._settings["lattice_size"]):
            notes.append(f"the scan is large, so its elements are {chosen:g} mm")
        if self.device == "auto" and (why := self._tissue.body.unused_card):
            notes.append(f"the card is not used: {why}")
        if notes:
            self.on_message("status", "; ".join(notes))

    def resume(self) -> bool:
        """Takes up the deformation of a loaded scene, and tells whether there was one.

        One that was loaded beside this logic's own waits until that has been stopped.
        """
        if not history.has_steps(self.parameters):
            other = history.find_node(self.scene)
            self._parameters = other if history.has_steps(other) else self._parameters
        saved = history.read(self.parameters)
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
            history.clear(parameters)
        self.on_change()

    def close(self) -> None:
        """Frees the tissue and stops watching the scene, which keeps all that `resume` needs."""
        for subject, tag in self._observers:
            subject.RemoveObserver(tag)
        if self._gesture is not None:
            self._gesture.end()
            if self._live is not None and self._live[1].slices is not None:
                self._live[1].slices.end_drag()
        self._observers, self._loose, self._gesture, self._live = [], {}, None, None
        self._needed, self._stamps, self._paused = [], {}, ""

    def _save(self) -> None:
        saved = {"settings": self._settings, "steps": self._tissue.steps}
        saved |= {"markers": self._markers.keys, "lattice": self._lattice}
        history.write(self.parameters, saved)

    def _build(self, settings: dict[str, Any]) -> None:
        saved = history.read(self.parameters)
        steps, keys = saved.get("steps", []), saved.get("markers", {})
        with self._working():
            lattice = inputs.checked_lattice(self._source, saved.get("lattice") if steps else None)
            tissue = Tissue(self.volume, self.segmentation, settings, self.device)
            if settings["lattice_size"] == "auto":
                settings = settings | {"lattice_size": tissue.body.element_size}
            tissue.replay(steps, self.progress)
            preview = Preview(self.parameters, tissue, settings, self.device)
            self.close()
            self._live, self._settings, self._lattice = (tissue, preview), settings, lattice
            if self.handles is None:
                node = add_node(self.scene, "vtkMRMLMarkupsFiducialNode", "Handle", self._source)
                node.CreateDefaultDisplayNodes()
                self.parameters.SetNodeReferenceID("handles", node.GetID())
            self._take_parent()
            self._markers = markers.Markers(self.handles, self._source, keys)
            self._markers.write(tissue.handles)
            self._stamps = inputs.stamps(self.parameters, self._source)
            self._watch()
            history.put_first(self.parameters)
            self._save()
        self._on_markers()
        self.on_change()

    def _watch(self) -> None:
        handles, chosen = self.handles, [node for node in (self.volume, self.segmentation) if node]
        for subject, event, call in (
            (handles, handles.PointPositionDefinedEvent, self._on_markers),
            (handles, handles.PointModifiedEvent, self._on_markers),
            (handles, handles.PointRemovedEvent, self._on_markers),
            (handles, handles.PointStartInteractionEvent, self._on_drag_start),
            (handles, handles.PointEndInteractionEvent, self._on_drag_end),
            *((node, node.TransformModifiedEvent, self._on_source) for node in chosen),
            *(
                (node, node.ImageDataModifiedEvent, self._on_source)
                for node in [self.volume]
                if node
            ),
            (self._source, "ModifiedEvent", self._on_source),
            (self.scene, self.scene.EndImportEvent, self._on_import),
            (self.scene, self.scene.NodeRemovedEvent, self._on_node_removed),
            (self.scene, self.scene.StartCloseEvent, self._on_scene_close),
        ):
            self._observers.append((subject, subject.AddObserver(event, self._observer(call))))
        self._needed = [self.parameters, handles, *chosen]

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

    def _on_import(self) -> None:
        if history.put_first(self.parameters):
            self.on_message("status", "the loaded deformation waits until this one is stopped")

    def _on_node_removed(self) -> None:
        if not all(map(self.scene.IsNodePresent, self._needed)):
            if self.scene.IsNodePresent(self._parameters):
                self.stop()
            else:
                self._on_scene_close()
            self.on_message("warning", "the deformation has ended, as one of its nodes was deleted")

    def _pause(self, cause: Exception) -> None:
        self.close()
        self._paused = f"the deformation is paused, as {cause}"
        self.on_change()

    def _on_source(self) -> None:
        if not all(map(self.scene.IsNodePresent, self._needed)) or self._source is None:
            return
        try:
            inputs.checked_lattice(self._source, self._lattice)
        except ValueError as error:
            self._pause(error)
            self.on_message("warning", self._paused)
            return
        if self.handles.GetTransformNodeID() != self._source.GetTransformNodeID():
            with self._working():
                self._take_parent()
        # Not at once: voxels are replaced in several events, and a slider sends many.
        if names := self._changed_inputs():
            self.on_message("status", f"{names} has changed: the next step, or a start, applies it")

    def _changed_inputs(self) -> str:
        now = inputs.stamps(self.parameters, self._source)
        changed = [node for node, stamp in now.items() if stamp != self._stamps.get(node)]
        return " and ".join(node.GetName() or "an input" for node in changed)

    def _follow_inputs(self) -> bool:
        """Redoes the history if the user's nodes have changed, and tells whether they had."""
        if not self.running or self._gesture is not None or not self._changed_inputs():
            return False
        try:
            self._build(self._settings)
        except ValueError as error:
            self._pause(error)
            raise
        return True

    def _ready(self) -> tuple[Tissue, Preview]:
        """For a call of the user's, before it uses the tissue."""
        if self._gesture is not None and not self._gesture.is_drag:
            self._end_gesture()
        self._follow_inputs()
        return self._started

    def _take_parent(self) -> None:
        self.handles.SetAndObserveTransformNodeID(self._source.GetTransformNodeID())
        self._started[1].take_parent()

    def _on_drag_start(self, will_end: bool = False) -> None:
        self._end_gesture()
        self._ready()
        with self._working():
            self._gesture = markers.Gesture(self.handles, will_end)

    def _end_gesture(self) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture is not None:
            with self._working():
                gesture.end()
                if gesture.frames and gesture.is_drag:
                    self._started[1].update_models(dragging=False)
                    self._finish_step()

    def _on_drag_end(self) -> None:
        self._end_gesture()
        self._on_markers()

    def _on_markers(self) -> None:
        if self._gesture is not None and self._gesture.was_snap:
            self._end_gesture()
        with self._working():
            self._follow_markers()
        if self._gesture is None and not self._follow_inputs():
            with self._working():
                self._grab_new(self._markers.read())

    def _follow_markers(self) -> None:
        """Lets go of the handles whose markers are gone, and drags those whose markers moved."""
        (tissue, preview), gesture = self._started, self._gesture
        placed = self._markers.read()
        if gone := [key for key in tissue.handles if key not in placed]:
            tissue.do({"do": "release", "keys": gone, **self._manner()})
        for key, handle in tissue.handles.items():
            handle.label = placed[key].label
        frame = {
            key: placed[key].at.tolist()
            for key, handle in tissue.handles.items()
            if not placed[key].is_at(handle.at)
        }
        if not gone and not frame:
            return
        goes_on = False
        if frame:
            continues = gesture is not None and gesture.frames > 0
            tissue.drag(frame, {} if continues else self._manner(), continues)
            self._tell_forces() if tissue.is_elastic else self._tell_reach()
            if gesture is not None:
                gesture.frames += 1
                goes_on = gesture.is_drag
        preview.update_models(dragging=goes_on)
        if goes_on:
            preview.update_slices(dragging=True)
        else:
            self._finish_step()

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

    def _manner(self) -> dict[str, Any]:
        model = self.drag_model
        if model == "auto":
            model = "elastic" if self._tissue.suits_elastic_drags else "chainmail"
        return {"model": model, "sweeps": self.sweeps}

    @property
    def forces(self) -> dict[str, float]:
        """The newtons that each handle applies, by its label; none unless the shape is elastic."""
        tissue = self._tissue
        forces = tissue.forces().items()
        return {tissue.handles[key].label: float(np.linalg.norm(force)) for key, force in forces}

    def _tell_forces(self) -> None:
        if text := messages.spell_forces(self.forces):
            self.on_message("status", text)

    def _tell_reach(self) -> None:
        reach = self._tissue.body.reach
        labels = {handle.number: handle.label for handle in self._tissue.handles.values()}
        if reach.reached < 1 and reach.stopped in labels:
            holder = labels.get(reach.held_by) if isinstance(reach.held_by, int) else None
            text = f"{labels[reach.stopped]} is held back by {holder or 'fixed tissue'}"
            self.on_message("status", text)

    def _finish_step(self) -> None:
        self._markers.write(self._tissue.handles)
        self._save()
        self._started[1].update_slices(dragging=False)
        self._tissue.body.warn_of_overlap()
        self.on_change()

    @contextmanager
    def _step(self) -> Iterator[Tissue]:
        """Brings the markers and the preview up to date after a change to the tissue."""
        tissue, preview = self._ready()
        held = set(tissue.handles)
        with self._working():
            yield tissue
            for key in held - set(tissue.handles):
                self._markers.remove(key)
            preview.update_models(dragging=False)
            self._finish_step()

    def add_handle(self, point: Sequence[float]) -> int:
        """Places a marker, which takes hold of the tissue there, and gives its index."""
        tissue, handles = self._ready()[0], self.handles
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
        self._ready()
        self.handles.SetNthControlPointPositionWorld(index, [float(value) for value in point])

    @contextmanager
    def dragging(self) -> Iterator[None]:
        """Makes the block's moves one drag: a single step to undo, with quick slices meanwhile."""
        self._on_drag_start(will_end=True)
        try:
            yield
        finally:
            if self.running:
                self._on_drag_end()

    def follow(self, model: Node) -> Node:
        """Gives a copy of a model of the undeformed scan, which follows the tissue in its stead."""
        preview = self._ready()[1]
        if model is None or model in self.models.values():
            raise ValueError("choose a model of the undeformed scan")
        with self._working():
            node = preview.add_model(model)
            if model not in references(self.parameters, "followed"):
                self.parameters.AddNodeReferenceID("followed", model.GetID())
            self._stamps[model] = inputs.stamps(self.parameters, self._source)[model]
        return node

    def cut(self, plane: Node) -> None:
        """Parts the present shape across a markups plane: a disc as wide as its longer side."""
        with self._step() as tissue:
            tissue.do({"do": "cut", **markers.disc_of(plane, self._source)})

    def settle(self, model: Literal["elastic", "chainmail"] = "elastic") -> None:
        """Finds the equilibrium for the handles as they are, and tells their forces.

        This takes seconds. A body that nothing holds rests on its far side.
        """
        with self._step() as tissue:
            tissue.do({"do": "settle", "supported": True, "model": model}, self.progress)
            self._tell_forces()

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
        tissue, source = self._ready()[0], self._source
        with self._working():
            field, image = tissue.body.transform(compact=True), tissue.image()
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
