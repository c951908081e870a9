"""`Speech`: the contours of a moving vocal tract, and the quantities derived from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from vtshape import frame_quantities, functional
from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.anatomy.contour_dict import ContourDict
from vtshape.anatomy.contour_edits import ContourEdit, create_articulator_edit, create_replacement_edit
from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.fileio.tables import TableOption
from vtshape.frame_evaluator import FrameData, FrameEvaluator, FrameFunction
from vtshape.frame_quantities import FloatArray
from vtshape.geometry.parts import PARTS, stack_planar_contours, to_interleaved
from vtshape.geometry.sections import AreaFunction
from vtshape.geometry.side_branches import SideBranch
from vtshape.geometry.velum import NasalPort
from vtshape.model.frame_times import (
    DEFAULT_FPS,
    compute_frame_times,
    compute_measured_time_range,
    validate_times,
)
from vtshape.model.trajectory import MeasuredTrajectory, PredictedTrajectory
from vtshape.phonetics.timeline import BOUNDARY_OFFSET_SECONDS, Timeline
from vtshape.prosody.glottis import GlottalControls, compute_glottal_controls
from vtshape.prosody.intonation import Pitch
from vtshape.quantity_options import DEFAULT_SIDE_BRANCHES, SideBranchOption
from vtshape.tract_frames import TractFrames
from vtshape.validation import DEFAULT_SECTION_COUNT, check_integer_in_range

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame
    from shapely import MultiPolygon, Polygon


class Audio(NamedTuple):
    """A user's recording. Its first sample is at time 0 of the TextGrid.

    Attributes:
        samples: Mono 16-bit samples, shape (N,).
        sample_rate: Sample rate in Hz.
    """

    samples: NDArray[np.int16]
    sample_rate: int


@dataclass(frozen=True, eq=False, repr=False)
class Speech:
    """The immutable result of `predict`, `from_contours` and `load`. Units are seconds, cm, cm² and Hz.

    Derived quantities are computed on demand, in blocks of frames. T is the frame count.

    Attributes:
        times: Frame times in seconds on the time axis of the input, shape (T,).
        timeline: The phones and words with their exact times. None for measured contours.
        trajectory: The source of the contours at any time.
        anatomy: The mapping between the contours and the reference anatomy.
        area_law: Rows of (axial position in cm, alpha, beta) that convert width to area.
        single_frame_fps: The value of `fps` when T is 1.
        edits: The changes applied to the contours of `trajectory`, in order.
        pitch: The default pitch of `glottis`: a mean F0 in Hz, (seconds, Hz) pairs of shape (N, 2), or None.
        audio: The recording that the articulation was fitted to, or None.
        inventory: The tokens of the speaker, or None if they are unknown.
        speaker_name: `Speaker.name`, or "" if it is unknown.
        speaker_hash: `Speaker.weights_hash`, or "" if it is unknown.
        is_fitted: Whether the trajectory was fitted to a recording.
        source_path: Absolute path of the input file, which `export` does not replace, or None.

    Example:
        >>> import vtshape
        >>> speech = vtshape.predict(phones=[("b", 0.08), ("o~", 0.12)])
        >>> speech.contours["tongue"].shape, speech.formants().shape
        ((10, 50, 2), (10, 4))
    """

    times: NDArray[np.float64]
    timeline: Timeline | None
    trajectory: PredictedTrajectory | MeasuredTrajectory
    anatomy: AnatomyMap
    area_law: NDArray[np.float64]
    single_frame_fps: float = DEFAULT_FPS
    edits: tuple[ContourEdit, ...] = ()
    pitch: float | NDArray[np.float64] | None = None
    audio: Audio | None = None
    inventory: tuple[str, ...] | None = None
    speaker_name: str = ""
    speaker_hash: str = ""
    is_fitted: bool = False
    source_path: Path | None = None

    def __post_init__(self) -> None:
        # An in-place operation such as `speech.times -= 1` would otherwise change every later result.
        edges, samples = self.timeline and self.timeline.edges, self.audio and self.audio.samples
        for array in (self.times, edges, self.pitch, samples):
            if isinstance(array, np.ndarray):
                _set_read_only(array)

    def __reduce__(self) -> tuple[type["Speech"], tuple[Any, ...]]:
        """Copy only the fields. The caches are large, and NumPy would make their arrays writable."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        return f"<Speech of {len(self.times)} frames, {self.start:g} to {self.end:g} s>"

    @cached_property
    def evaluator(self) -> FrameEvaluator:
        """The object that computes and caches the frames."""
        # The function must not refer to self: a reference cycle would delay freeing the caches.
        compute_block = partial(_compute_block, self.times, self.trajectory, self.anatomy, self.edits)
        return FrameEvaluator(len(self.times), compute_block, self.anatomy, self.area_law)

    @property
    def start(self) -> float:
        """Start time in seconds. Measured contours start half a frame before the first measurement."""
        return self.timeline.start if self.timeline else self._get_measured_time_range()[0]

    @property
    def end(self) -> float:
        """End time in seconds. Measured contours end half a frame after the last measurement."""
        return self.timeline.end if self.timeline else self._get_measured_time_range()[1]

    @property
    def fps(self) -> float:
        """Mean frame rate in frames per second."""
        if len(self.times) == 1:
            return self.single_frame_fps
        return round((len(self.times) - 1) / float(self.times[-1] - self.times[0]), 6)

    @cached_property
    def phones(self) -> NDArray[np.str_]:
        """The token of each frame, shape (T,). It is "#" in silence, and "" for measured contours."""
        tokens = self.timeline.get_tokens_at(self.times) if self.timeline else np.full(len(self.times), "")
        return _set_read_only(tokens)

    @cached_property
    def unknown(self) -> NDArray[np.bool_]:
        """True in frames of noise or untranscribed speech, which are predicted as silence, shape (T,)."""
        is_unknown = np.zeros(len(self.times), dtype=bool)
        for span in self.timeline.unknown if self.timeline else ():
            time_range = np.array([span.start, span.end]) - BOUNDARY_OFFSET_SECONDS
            is_unknown[slice(*np.searchsorted(self.times, time_range))] = True
        return _set_read_only(is_unknown)

    @property
    def fitted_parts(self) -> tuple[str, ...]:
        """The parts that the speaker or the measurements lack, imputed from the reference anatomy."""
        return self.anatomy.fitted_parts

    @property
    def provenance(self) -> dict[str, str]:
        """The origin of the result, for citation.

        `speaker` and `speaker_hash` are the name and the weights hash of the speaker. They are absent for
        measured contours and for files that do not record them. `edited` and `fitted_to_audio` are "true"
        or absent.
        """
        entries = {
            "speaker": self.speaker_name,
            "speaker_hash": self.speaker_hash,
            "edited": "true" if self.edits else "",
            "fitted_to_audio": "true" if self.is_fitted else "",
        }
        return {key: value for key, value in entries.items() if value}

    @property
    def contours(self) -> ContourDict:
        """Part name -> read-only contour in cm, shape (T, 50, 2). See `replace_contours` to change one."""
        arrays, side_passage = self._frame_arrays
        return ContourDict(
            arrays, times=self.times, side_passage=side_passage, anatomy=self.anatomy, area_law=self.area_law
        )

    @property
    def side_passage(self) -> FloatArray:
        """Area in cm² of the lateral passage of /l/, outside the midsagittal plane, shape (T,)."""
        return self.evaluator.map_frames(lambda frames: {"area": frames.side_passage}, "side_passage")["area"]

    def to_tensors(self) -> tuple[Tensor, Tensor]:
        """Copy the inputs of `vtshape.functional` to new tensors, on the device of the prediction.

        The functions of `vtshape.functional` use the anatomy of this speech for either tensor. If both are
        replaced by copies, pass this speech as `speaker`.

        Returns:
            The contours in cm, in `PARTS` order and in the coordinates of `contours`, shape (T, 10, 50, 2),
            and the side passage in cm², shape (T,).

        Raises:
            VtshapeError: If the parts do not form a vocal tract.
        """
        if self.anatomy.error_message:
            raise VtshapeError(self.anatomy.error_message)
        planar_contours, side_passage = self.evaluator.get_frame_data()
        tensors = stack_planar_contours(planar_contours, PARTS), side_passage.clone()
        for tensor in tensors:
            functional.record_tensor_origin(tensor, self)
        return tensors

    def map_frames(self, function: FrameFunction) -> dict[str, NDArray[Any]]:
        """Derive a custom quantity in blocks of frames, without gradients and in bounded memory.

        Args:
            function: Maps a `TractFrames` of B frames to named tensors of shape (B, ...). It must
                not modify its argument.

        Returns:
            The concatenated results by name, each of shape (T, ...).
        """
        return self.evaluator.map_frames(function)

    def resample(self, fps: float) -> "Speech":
        """Change the frame rate. The contours are interpolated, and other quantities are derived from them.

        Args:
            fps: Frame rate in frames per second, above 0 and at most 2000.

        Returns:
            The same speech at the new frame times.

        Raises:
            VtshapeError: If `fps` is out of range or gives too many frames.
        """
        return replace(
            self, times=compute_frame_times(self.start, self.end, fps), single_frame_fps=float(fps)
        )

    def at(self, times: ArrayLike) -> "Speech":
        """Select arbitrary frame times. Outside `start` to `end`, the first or last shape is held.

        Args:
            times: A time or strictly increasing times, in seconds.

        Returns:
            The same speech at these times.

        Raises:
            VtshapeError: If `times` is empty, too long, not finite or not increasing.
        """
        return replace(self, times=validate_times(times), single_frame_fps=self.fps)

    def replace_trajectory(
        self,
        trajectory: PredictedTrajectory,
        *,
        pitch: float | ArrayLike | None = None,
        audio: Audio | None = None,
    ) -> "Speech":
        """Substitute a trajectory that was fitted to a recording.

        Args:
            trajectory: The fitted trajectory, with the parts and the coordinates of `self.trajectory`.
            pitch: A mean F0 in Hz, or (seconds, Hz) pairs. None keeps the current pitch.
            audio: The recording. None keeps the current one.

        Returns:
            A speech with the same times and phones, whose provenance has `fitted_to_audio`.
        """
        new_pitch = self.pitch if pitch is None else np.array(pitch, np.float64)
        if isinstance(new_pitch, np.ndarray) and new_pitch.ndim == 0:
            new_pitch = float(new_pitch)
        return replace(
            self, trajectory=trajectory, pitch=new_pitch, audio=audio or self.audio, is_fitted=True
        )

    def get_articulator_parameters(self) -> dict[str, FloatArray]:
        """Measure the parameters that `edit_articulators` can set.

        Returns:
            Name -> values in cm, shape (T,), for `jaw_opening`, `lip_height`, `lip_protrusion`,
            `tongue_body_backness`, `tongue_body_height`, `tongue_tip_advancement`, `tongue_tip_height`,
            `larynx_height` and `velum_opening`.
        """
        return self.evaluator.map_frames(TractFrames.compute_articulator_parameters, "articulators")

    def edit_articulators(self, /, **targets: ArrayLike | Callable[[FloatArray], ArrayLike]) -> "Speech":
        """Set articulator parameters. Tissue that then collides is flattened.

        Between frames, the change is interpolated linearly. `pitch` and `audio` are kept.

        Args:
            **targets: Parameter name -> new values in cm: a number, an array of shape (T,), or a function
                from the current values to either. See `get_articulator_parameters` for the names.

        Returns:
            A new speech with the same times, phones and side passage.

        Raises:
            VtshapeError: If a name is unknown, or a target has the wrong shape or is out of range.

        Example:
            >>> import vtshape
            >>> speech = vtshape.predict(phones=[("a", 0.1)]).edit_articulators(velum_opening=0.5)
            >>> round(float(speech.nasal_port().width.mean()), 1)
            0.5
        """
        edit = create_articulator_edit(self.evaluator.iterate_contours, self.times, self.anatomy, targets)
        return replace(self, edits=(*self.edits, edit))

    def replace_contours(self, contours: Mapping[str, ArrayLike]) -> "Speech":
        """Replace some parts. The coordinates are used as given, and interpolated linearly between frames.

        Args:
            contours: Part name -> coordinates in cm, shape (T, 50, 2) or (50, 2), with the coordinate system
                and the point order of `self.contours`.

        Returns:
            A new speech with the same times, phones and side passage.

        Raises:
            VtshapeError: If a name is unknown, or an array has the wrong shape or implausible values.
        """
        edit = create_replacement_edit(self.evaluator.get_frame_data()[0], self.times, self.anatomy, contours)
        return replace(self, edits=(*self.edits, edit))

    def outline(self, frame: int) -> "Polygon | MultiPolygon":
        """Compute the airway of one frame, from the glottis and the nasal port to the lips.

        Args:
            frame: Frame index. A negative index counts from the end.

        Returns:
            The airway in cm. A closure divides it into several polygons.

        Raises:
            VtshapeError: If `frame` is out of range.
        """
        frame_count = len(self.times)
        check_integer_in_range("frame", frame, -frame_count, frame_count - 1)
        return self.evaluator.get_outline(int(frame) % frame_count)

    def outlines(self) -> NDArray[np.object_]:
        """Compute the `outline` of every frame.

        Returns:
            Shapely geometries in cm, shape (T,).
        """
        return np.concatenate([frames.compute_outlines() for frames in self.evaluator.iterate_frames()])

    def nasal_port(self) -> NasalPort[FloatArray]:
        """Compute the opening between the pharynx and the nasal cavity.

        Returns:
            `width` in cm and `area` in cm², each of shape (T,).
        """
        return frame_quantities.evaluate_nasal_port(self.evaluator)

    def area_function(
        self,
        sections: int = DEFAULT_SECTION_COUNT,
        *,
        length: float | None = None,
        pharynx_sections: int | None = None,
    ) -> AreaFunction[FloatArray]:
        """Divide the tract into sections, from the glottis to the lips. By default they have equal lengths.

        Args:
            sections: Section count N, from 1 to 500.
            length: Fixed section length from 0.05 to 3 cm, in place of `sections`. N is then the count that
                the longest frame needs, and shorter frames end with sections of length 0.
            pharynx_sections: How many of the N sections lie below the nasal port.

        Returns:
            `areas` in cm², `lengths` and `perimeters` in cm, shape (T, N), and the other fields of
            `AreaFunction`.

        Raises:
            VtshapeError: If an option is out of range, or `length` is combined with another option.
        """
        return frame_quantities.evaluate_area_function(self.evaluator, sections, length, pharynx_sections)

    def tract_variables(self) -> dict[str, FloatArray]:
        """Compute the lip, constriction, velum and length measures of articulatory phonology.

        Returns:
            Tract variable name -> values in cm, shape (T,).
        """
        return self.evaluator.map_frames(TractFrames.compute_tract_variables, "tract_variables")

    def formants(self) -> FloatArray:
        """Compute the resonances of the main airway, with yielding walls and without side branches.

        Returns:
            F1 to F4 in Hz, shape (T, 4).
        """
        return frame_quantities.evaluate_resonances(self.evaluator)[0]

    def bandwidths(self) -> FloatArray:
        """Compute the bandwidths of `formants`, with the glottis closed.

        Returns:
            B1 to B4 in Hz, shape (T, 4).
        """
        return frame_quantities.evaluate_resonances(self.evaluator)[1]

    def get_side_branches(self) -> dict[str, SideBranch[FloatArray]]:
        """Compute the cavities that branch from the main airway. Sections run outwards from the junction.

        Returns:
            "nasal", "piriform" and "sublingual" -> `areas` in cm² and `lengths` in cm, shape (T, M),
            `junction_position` in cm from the glottis, shape (T,), and `overlap_volume` in cm³, shape (T,).
        """
        return frame_quantities.evaluate_side_branches(self.evaluator)

    def transfer_function(
        self,
        frequencies: ArrayLike,
        *,
        side_branches: SideBranchOption = DEFAULT_SIDE_BRANCHES,
    ) -> NDArray[np.complex64]:
        """Compute the flow at the lips and nostrils for a unit flow at the glottis.

        Args:
            frequencies: F frequencies from 0 to 12000 Hz.
            side_branches: The branches to include: names from "nasal", "piriform" and "sublingual", True for
                all, or False for none. With the default, the peaks of an oral sound are at its `formants`.

        Returns:
            Complex flow ratios, shape (T, F).

        Raises:
            VtshapeError: If `frequencies` or `side_branches` is invalid.
        """
        return frame_quantities.evaluate_transfer_function(self.evaluator, frequencies, side_branches)

    def glottis(
        self,
        pitch: Pitch = None,
        *,
        pressure: float | None = None,
        phonation: str = "modal",
        phone_features: TableOption = None,
    ) -> GlottalControls:
        """Derive the controls of a glottal source from the phones, by rule.

        Args:
            pitch: A mean F0 in Hz, the path of a Praat PitchTier, or (seconds, Hz) pairs. None uses
                `self.pitch`: the F0 of the fitted recording, or the mean F0 of the speaker.
            pressure: Lung pressure in Pa during speech, or None for the default.
            phonation: "modal", "breathy", "pressed" or "whispered".
            phone_features: Token -> SAMPA phone with the same voicing, as a mapping, as "A=a,B=p" or as the
                path of a table. It is required only for tokens of an unknown alphabet.

        Returns:
            `f0` in Hz, `pressure` in Pa, `voicing`, `abduction` and `rest_area` in cm², each of shape (T,).

        Raises:
            VtshapeError: If the contours are measured, an option is invalid, or the voicing of a token is
                unknown.
        """
        if self.timeline is None:
            raise VtshapeError(
                "Measured contours have no phones from which to derive the glottal controls. Use predict."
            )
        return compute_glottal_controls(
            self.timeline,
            self.times,
            self.pitch if pitch is None else pitch,
            pressure=pressure,
            phonation=phonation,
            phone_features=phone_features,
            inventory=self.inventory,
        )

    def export(
        self, path: StrPath, format: str | None = None, *, overwrite: bool = False, **options: Any
    ) -> None:
        """Write the speech to a file. `vtshape formats` lists the formats and their options.

        Args:
            path: The destination file.
            format: A format name. None selects the format from the suffix of `path`.
            overwrite: Also replace a file that vtshape did not write, or the input of this speech.
            **options: Options of the format.

        Raises:
            VtshapeError: If the format or an option is invalid, or the file cannot be written or may not be
                replaced.
        """
        from vtshape.export.execution import export_speech

        export_speech(self, path, format, overwrite=overwrite, **options)

    def to_dataframe(self, rows: str = "phones", **options: Any) -> "DataFrame":
        """Build a table for statistics. It requires pandas.

        Args:
            rows: "phones", "frames" or "sections": what each row describes.
            **options: `sections`, `length`, `pharynx_sections`, `pitch`, `pressure` and `phonation`.

        Returns:
            The table that the csv format writes with the same `rows`.

        Raises:
            VtshapeError: If an option is invalid or pandas is not installed.
        """
        from vtshape.export.dataframe import build_dataframe

        return build_dataframe(self, rows, **options)

    def plot(self, frame: int | None = None, *, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw one frame as a midsagittal section of the head.

        Args:
            frame: Frame index. None uses the `time` option, or a representative frame.
            ax: The matplotlib axes to draw on. None creates a figure.
            **options: Other options of `visualization.plot.plot_frame`, such as `time`, `labels`,
                `centre_line` and `title`.

        Returns:
            The axes.

        Raises:
            VtshapeError: If `frame` or an option is invalid.
        """
        from vtshape.visualization.plot import plot_frame

        return plot_frame(self, frame, ax=ax, **options)

    def _repr_html_(self) -> str | None:
        from vtshape.export.html import render_notebook_player

        return render_notebook_player(self)

    @cached_property
    def _frame_arrays(self) -> tuple[dict[str, FloatArray], FloatArray]:
        contours, side_passage = self.evaluator.get_frame_data()
        arrays = {
            part: _set_read_only(to_interleaved(points).cpu().numpy()) for part, points in contours.items()
        }
        return arrays, _set_read_only(side_passage.cpu().numpy())

    def _get_measured_time_range(self) -> tuple[float, float]:
        times = self.trajectory.times if isinstance(self.trajectory, MeasuredTrajectory) else self.times
        return compute_measured_time_range(times)


def _compute_block(
    times: NDArray[np.float64],
    trajectory: PredictedTrajectory | MeasuredTrajectory,
    anatomy: AnatomyMap,
    edits: tuple[ContourEdit, ...],
    block: slice,
) -> FrameData:
    contours, side_passage = trajectory.at(times[block])
    contours = anatomy.scale_contours(anatomy.impute_missing_parts(contours))
    for edit in edits:
        contours = edit.apply(contours, times[block], anatomy)
    return contours, side_passage


def _set_read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
