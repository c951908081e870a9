"""Two aligned results, with the labels and the overlay that every view of a comparison uses."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vtshape.speech import Speech
from vtshape.time_selection import TimeRange, select_default_time
from vtshape.visualization import captions, palette
from vtshape.visualization.drawing import Bounds, Drawing, Shape
from vtshape.visualization.head import CONTOUR_CURVE_NAMES, compute_head_bounds, compute_label_positions
from vtshape.visualization.phone_alignment import PhoneAlignment

_MAX_TITLE_LENGTH = 32
_OVERLAY_TISSUE_WHITE_FRACTION = 0.6
_OVERLAY_LINE_WIDTH_FACTOR = 1.5
_OVERLAY_FILL_ALPHA = "24"  # hexadecimal


@dataclass(frozen=True, eq=False)
class AlignedPair:
    """Two results that have phones. Track 0 is the first, and track 1 is the second."""

    speeches: tuple[Speech, Speech]
    alignment: PhoneAlignment

    @cached_property
    def initial_time(self) -> float:
        """The middle of the first differing phone, else of the longest vowel, in s on the shared axis."""
        if self.alignment.is_different.any():
            segment_index = self.alignment.is_different.argmax()
            return float(self.alignment.edges[segment_index : segment_index + 2].mean())
        return float(
            self.alignment.map_to_shared(0, select_default_time(self.speeches[0], self.get_track_range(0)))
        )

    @cached_property
    def has_one_anatomy(self) -> bool:
        """Whether both speakers have the same size, proportions and coordinates."""
        first, second = ([*compute_label_positions(speech.anatomy).values()] for speech in self.speeches)
        return np.allclose(first, second, atol=0.01)

    def get_track_range(self, track_index: int) -> TimeRange:
        """Return the aligned time range of one track.

        Args:
            track_index: 0 or 1.

        Returns:
            Start and end times in seconds on that track's axis.
        """
        start, end = self.alignment.track_edges[track_index, [0, -1]].tolist()
        return start, end

    def compute_bounds(self, track_index: int) -> Bounds:
        """Return the visible region of one head, at the same scale as the other.

        Args:
            track_index: 0 or 1.

        Returns:
            Left, bottom, right and top in cm, in that speaker's coordinates.
        """
        all_bounds = [compute_head_bounds(speech.anatomy) for speech in self.speeches]
        side = max(right - left for left, _, right, _ in all_bounds)
        _, bottom, right, _ = all_bounds[track_index]
        # A smaller head gains the space in front of the face and above it, where no structure ends.
        return right - side, bottom, right, bottom + side

    def build_tiers(
        self, track_index: int, notation: str
    ) -> tuple[list[captions.Interval], list[captions.Interval]]:
        """Return the phone tier and the word tier of one track on the shared axis.

        Args:
            track_index: 0 or 1.
            notation: "ipa" or "sampa".

        Returns:
            The two tiers.
        """
        speech, time_range = self.speeches[track_index], self.get_track_range(track_index)

        def map_tier(tier: list[captions.Interval]) -> list[captions.Interval]:
            # The offsets exclude a gap at either end of an interval.
            times = np.reshape([(interval.start + 1e-7, interval.end - 1e-7) for interval in tier], (-1, 2))
            shared_times = self.alignment.map_to_shared(track_index, times).round(5).tolist()
            return [
                interval._replace(start=start, end=end)
                for interval, (start, end) in zip(tier, shared_times, strict=True)
            ]

        phones = captions.build_phone_tier(speech, time_range, notation)
        return map_tier(phones), map_tier(captions.build_word_tier(speech, time_range))

    def format_title(self, track_index: int, notation: str) -> str:
        """Return the words of a track, or else its phones, with the speaker's name if the speakers differ.

        Args:
            track_index: 0 or 1.
            notation: "ipa" or "sampa".

        Returns:
            A title such as "dessus" or "/y/ (french-male)".
        """
        phones, words = self.build_tiers(track_index, notation)
        title = " ".join(word.label for word in words) or f"/{''.join(phone.label for phone in phones)}/"
        title = captions.truncate_label(title, _MAX_TITLE_LENGTH)
        speaker_names = [speech.provenance.get("speaker", "") for speech in self.speeches]
        if speaker_names[0] == speaker_names[1] or not speaker_names[track_index]:
            return title
        return f"{title} ({captions.sanitize_label(speaker_names[track_index])})"

    def collect_notes(self) -> list[captions.Note]:
        """Return the notes that apply to this comparison.

        Returns:
            Notes on the alignment, the overlay, dashed contours and hatching.
        """
        notes = [
            captions.create_note(
                "note_alignment" if self.alignment.is_different.any() else "note_same_phones"
            )
        ]
        if not self.has_one_anatomy:
            notes.append(captions.create_note("note_rescaled"))
        for track_index, speech in enumerate(self.speeches):
            notes += captions.describe_imputed_parts(speech)
            notes += captions.describe_unknown_intervals(speech, self.get_track_range(track_index))
        return notes


def build_overlay_drawing(first: Drawing, second: Drawing) -> Drawing:
    """Superimpose the contours of two heads on the lightened tissue of the first.

    Args:
        first: The head of track 0.
        second: The head of track 1, in the same coordinates and with the same frame count.

    Returns:
        A drawing whose points are those of `first` followed by those of `second`.
    """

    def lighten(color: str | None) -> str | None:
        return color and palette.lighten_color(color, _OVERLAY_TISSUE_WHITE_FRACTION)

    shapes: list[Shape] = []
    for shape in first.shapes:
        if shape.name not in CONTOUR_CURVE_NAMES and not shape.is_schematic:
            fill = palette.SOFT_TISSUE if shape.fill == palette.MUSCLE else shape.fill
            shapes.append(shape._replace(fill=lighten(fill), stroke=lighten(shape.stroke)))
    index_offsets = (0, first.points.shape[1])
    for head, index_offset, color in zip((first, second), index_offsets, palette.TRACKS, strict=True):
        for shape in head.shapes:
            indices = shape.indices + index_offset
            if shape.fill == palette.MUSCLE:
                shapes.append(shape._replace(indices=indices, fill=color + _OVERLAY_FILL_ALPHA))
            elif shape.name in CONTOUR_CURVE_NAMES and shape.name != "soft_palate":
                # The second line is thinner, so that both remain visible where they coincide.
                line_width = shape.line_width * (1 if index_offset else _OVERLAY_LINE_WIDTH_FACTOR)
                shapes.append(shape._replace(indices=indices, stroke=color, line_width=1.2 * line_width))
    return replace(first, points=np.concatenate([first.points, second.points], axis=1), shapes=shapes)
