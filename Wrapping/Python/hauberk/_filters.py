"""`threshold` and `deform` as lazy filters of an `itk` pipeline."""

import inspect
import math
import weakref
from collections.abc import Callable
from typing import Any, ClassVar

from ._body import Body
from ._deform import deform
from ._threshold import threshold


def _has_filter(input_type: Any, output_type: Any) -> bool:
    import itk

    return (input_type, output_type) in list(itk.PyImageFilter.keys())


def _new_filter(input_type: Any, output_type: Any) -> Any:
    import itk

    if not _has_filter(input_type, output_type):
        raise TypeError(f"itk has no Python filters for {input_type}: cast the image first")
    made = itk.PyImageFilter[input_type, output_type].New()
    # Its own Update() would set this, but not that of a later filter. It keeps no reference.
    made._SetSelf(None)
    return made


def _link(image: Any, to_type: Any) -> Any:
    """A filter that makes no voxels, and only passes on that `image` has changed."""
    link = _new_filter(type(image), to_type)
    link.SetInput(image)
    output = link.GetOutput()
    link.SetPyGenerateData(lambda _: output.SetBufferedRegion(output.GetLargestPossibleRegion()))
    return link


def _move(result: Any, output: Any) -> None:
    """As in ITK's own filters, a buffer that fits stays, and so do the views of it."""
    import itk

    if output.GetBufferedRegion().GetSize() != result.GetBufferedRegion().GetSize():
        output.Graft(result)
        return
    output.CopyInformation(result)
    output.SetRegions(result.GetBufferedRegion())
    apart = type(output).New()  # a view of the output itself would update the pipeline again
    apart.Graft(output)
    itk.array_view_from_image(apart)[...] = itk.array_view_from_image(result)


class _Filter:
    """Wraps an `itk.PyImageFilter`, whose other methods it passes on."""

    _functions: ClassVar[tuple[Callable[..., Any], ...]]  # whose keywords are the settings

    def __init__(self, source: Any, **settings: Any) -> None:
        import itk

        image = itk.output(source)
        if not hasattr(image, "GetBufferedRegion") or image.GetImageDimension() != 3:
            raise TypeError(f"the input must be a 3D itk.Image or a filter, not {type(image)}")
        self._filter = _new_filter(type(image), self._output_type(type(image)))
        self._filter.SetCoordinateTolerance(math.inf)  # other images may lie on any grid
        self._filter.SetDirectionTolerance(math.inf)
        self._settings: dict[str, Any] = {}
        self._links: list[Any] = []
        self._failure: BaseException | None = None
        self._filter.SetPyGenerateOutputInformation(self._weakly(type(self)._inform))
        self._filter.SetPyGenerateInputRequestedRegion(self._weakly(_Filter._request))
        self._filter.SetPyGenerateData(self._weakly(_Filter._fill))
        self.SetInput(source)
        self.set(**settings)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._filter, name)

    def SetInput(self, source: Any) -> None:
        """An image of the first one's type, or a filter that makes one."""
        import itk

        self._filter.SetInput(itk.output(source))
        self._source = source  # an image does not keep its filter alive

    def set(self, **settings: Any) -> None:
        """Changes settings for the next update. An image among them may be a filter."""
        import itk

        for name in settings.keys() - self._keywords(*self._functions):
            raise TypeError(f"{type(self).__name__} has no setting {name!r}")
        settings = self._settings | settings
        own_type = type(self._filter.GetInput())
        links = [
            _link(image, own_type)
            for image in map(itk.output, settings.values())
            if hasattr(image, "GetBufferedRegion")
            and (image.GetSource() is not None or _has_filter(type(image), own_type))
        ]
        for _ in self._links:
            self._filter.PopBackInput()
        for link in links:
            self._filter.PushBackInput(link.GetOutput())
        self._settings, self._links = settings, links
        self._filter.Modified()

    def Update(self) -> None:
        self._drive("Update")

    def UpdateLargestPossibleRegion(self) -> None:
        self._drive("UpdateLargestPossibleRegion")

    def UpdateOutputInformation(self) -> None:
        self._drive("UpdateOutputInformation")

    def _drive(self, step: str) -> None:
        """Raises the cause itself, which ITK only prints."""
        import itk

        try:
            getattr(itk.ProcessObject, step)(self._filter)
        except RuntimeError:
            self._filter.ResetPipeline()
            if self._failure is None:
                raise
        failure, self._failure = self._failure, None
        if failure is not None:
            self._filter.Modified()
            raise failure

    def _weakly(self, method: Callable[[Any], None]) -> Callable[..., None]:
        """Python's collector cannot see a circle that passes through ITK."""
        reference = weakref.ref(self)
        return lambda *_: method(reference())

    @staticmethod
    def _keywords(*functions: Callable[..., Any]) -> frozenset[str]:
        names = (name for each in functions for name in inspect.signature(each).parameters)
        return frozenset(names) - {"self", "image"}

    def _arguments(self, function: Callable[..., Any]) -> dict[str, Any]:
        import itk

        taken = self._keywords(function)
        given = {name: itk.output(value) for name, value in self._settings.items() if name in taken}
        return {"progress": self._report, **given} if "progress" in taken else given

    def _report(self, fraction: float) -> None:
        self._filter.UpdateProgress(fraction)
        if self._filter.GetAbortGenerateData():
            self._filter.AbortGenerateDataOff()
            raise InterruptedError("the filter was aborted")

    def _inform(self) -> None:
        self._failure = None

    def _request(self) -> None:
        for image in (self._filter.GetInput(), *(link.GetOutput() for link in self._links)):
            image.SetRequestedRegionToLargestPossibleRegion()

    def _result(self) -> Any:
        return self._make(self._filter.GetInput())

    def _fill(self) -> None:
        try:
            _move(self._result(), self._filter.GetOutput())
        except BaseException as failure:
            self._failure = failure
            self._filter.Modified()
            raise

    def _output_type(self, input_type: Any) -> Any:
        return input_type

    def _make(self, image: Any) -> Any:
        raise NotImplementedError


class ThresholdFilter(_Filter):
    """`threshold` in an `itk` pipeline. It takes an image or a filter, and the same keywords."""

    _functions = (threshold,)

    def _output_type(self, input_type: Any) -> Any:
        import itk

        return itk.Image[itk.UC, 3]

    def _make(self, image: Any) -> Any:
        return threshold(image, **self._arguments(threshold))


class DeformFilter(_Filter):
    """The deformed image in an `itk` pipeline. It takes the keywords of `deform` and `Body.image`.

    Without `keep_grid`, the output may grow, so the work is done when its size is first asked for.
    """

    _functions = (deform, Body.image)
    _early: Any = None

    body: Body[Any] | None = None
    """That of the last update, for its forces and its other outputs."""

    def _make(self, image: Any) -> Any:
        self.body = None
        self.body = deform(image, **self._arguments(deform))
        return self.body.image(**self._arguments(Body.image))

    def _inform(self) -> None:
        self._failure = self._early = None
        output = self._filter.GetOutput()
        if not self._settings.get("keep_grid"):
            try:
                for link in self._links:  # now, or that would count as a later change
                    link.GetOutput().GetSource().UpdateLargestPossibleRegion()
                self._early = self._make(self._filter.GetInput())
                output.CopyInformation(self._early)
            except BaseException as failure:  # ITK would leave the later filters stuck
                self._failure = failure
        output.SetRequestedRegionToLargestPossibleRegion()

    def _result(self) -> Any:
        if self._failure is not None:
            raise self._failure
        early, self._early = self._early, None
        return self._make(self._filter.GetInput()) if early is None else early
