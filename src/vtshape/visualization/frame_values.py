"""The drawings and quantities that figures, animations and the player show for each frame."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.geometry.sections import AreaFunction
from vtshape.geometry.velum import NasalPort
from vtshape.prosody.phone_features import MissingPhoneFeaturesError
from vtshape.speech import Speech
from vtshape.visualization.airflow import add_schematic_marks, classify_air_paths
from vtshape.visualization.captions import Note, create_note
from vtshape.visualization.drawing import Drawing
from vtshape.visualization.front_lips import build_lips_drawing
from vtshape.visualization.head import Curves, build_head_drawing, compute_head_curves

FRAMES_PER_BLOCK = 250
MIN_VOICED_LEVEL = 0.5

_FULL_FLOW_PRESSURE_PA = 400.0
_MIN_LATERAL_AREA_CM2 = 0.1


@dataclass(frozen=True, eq=False)
class FrameValues:
    """T frames of one result. Each member is computed on first use."""

    speech: Speech
    flow: NDArray[np.float64]  # (T,) 0 without lung pressure to 1; 1 if the pressure is unknown
    voicing: NDArray[np.float64] | None  # (T,) 0 to 1; None if the phones do not determine it

    @cached_property
    def area_function(self) -> AreaFunction:
        """The area function with the default 40 sections."""
        return self.speech.area_function()

    @cached_property
    def nasal_port(self) -> NasalPort:
        """The width in cm and the area in cm² of the nasal port."""
        return self.speech.nasal_port()

    @cached_property
    def lip_apertures(self) -> NDArray[np.float32]:
        """The lip aperture in cm, shape (T,)."""
        return self.speech.tract_variables()["lip_aperture"]

    @cached_property
    def air_paths(self) -> NDArray[np.int64]:
        """`AirPath` values, shape (T,)."""
        is_lateral = self.speech.side_passage >= _MIN_LATERAL_AREA_CM2
        return classify_air_paths(self.area_function, self.nasal_port.area, is_lateral, self.flow >= 0.5)

    @cached_property
    def head(self) -> Drawing:
        """The head in the speaker's coordinates, without schematic marks."""
        return self.map_head(self.speech.anatomy)

    @cached_property
    def annotated_head(self) -> Drawing:
        """The head with the airflow arrows and the voicing marks."""
        voicing = np.zeros_like(self.flow) if self.voicing is None else self.voicing
        return add_schematic_marks(
            self.head,
            self._curves,
            self.speech.anatomy,
            self.area_function,
            self.nasal_port.area,
            self.flow,
            voicing,
        )

    @cached_property
    def lips(self) -> Drawing:
        """The schematic front view of the lips."""
        return build_lips_drawing(self._curves, self.lip_apertures / self.speech.anatomy.oral_size)

    def describe_schematic(self) -> Note:
        """Return the note that lists the schematic elements.

        Returns:
            Language code -> text.
        """
        return create_note("note_schematic_unvoiced" if self.voicing is None else "note_schematic")

    def map_head(self, anatomy: AnatomyMap) -> Drawing:
        """Return the head with the size, proportions and coordinates of a speaker.

        Args:
            anatomy: That speaker's anatomy.

        Returns:
            The head without schematic marks, in cm.
        """
        return build_head_drawing(self._curves, anatomy, self.speech.fitted_parts)

    @cached_property
    def _curves(self) -> Curves:
        return compute_head_curves(self.speech)


def compute_frame_values(speech: Speech, times: NDArray[np.float64] | float) -> FrameValues:
    """Evaluate `speech` for display.

    Args:
        speech: The result to evaluate.
        times: One time or strictly ascending times, in seconds.

    Returns:
        The values at `times`.
    """
    frames = speech.at(times)
    unknown_larynx = FrameValues(frames, np.ones(len(frames.times)), None)
    if speech.timeline is None:
        return unknown_larynx
    try:
        controls = frames.glottis()
    except MissingPhoneFeaturesError:
        return unknown_larynx
    flow = (controls.pressure / _FULL_FLOW_PRESSURE_PA).clip(0, 1)
    return replace(unknown_larynx, flow=flow, voicing=controls.voicing * flow)


def split_into_blocks(values: FrameValues) -> Iterator[FrameValues]:
    """Split frames into blocks, so that the drawings of long speech are never in memory at once.

    Args:
        values: T frames.

    Yields:
        Consecutive blocks of at most `FRAMES_PER_BLOCK` frames.
    """
    for start_index in range(0, len(values.flow), FRAMES_PER_BLOCK):
        block = slice(start_index, start_index + FRAMES_PER_BLOCK)
        voicing = None if values.voicing is None else values.voicing[block]
        yield FrameValues(values.speech.at(values.speech.times[block]), values.flow[block], voicing)


def iterate_frames(speech: Speech, times: NDArray[np.float64]) -> Iterator[tuple[FrameValues, int]]:
    """Evaluate `speech` block by block for an animation.

    Args:
        speech: The result to evaluate.
        times: Ascending times in seconds. A repeated time is evaluated once.

    Yields:
        For each of `times`, the block that contains it and its index in that block.
    """
    unique_times, counts = np.unique(times, return_counts=True)
    for block_index, block in enumerate(split_into_blocks(compute_frame_values(speech, unique_times))):
        block_counts = counts[block_index * FRAMES_PER_BLOCK :][:FRAMES_PER_BLOCK]
        for frame_index in np.repeat(np.arange(len(block_counts)), block_counts).tolist():
            yield block, frame_index
