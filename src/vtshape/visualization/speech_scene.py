"""The frames of the animation of one result."""

import itertools
import textwrap
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from vtshape.speech import Speech
from vtshape.time_selection import subsample_times
from vtshape.visualization import captions, charts, palette
from vtshape.visualization.figure_style import add_figure_text
from vtshape.visualization.frame_values import FrameValues, iterate_frames
from vtshape.visualization.localization import Locale
from vtshape.visualization.outline_text import OutlineText
from vtshape.visualization.scene import FrameSize, Pixels, Scene, StatusTexts

_MAX_WORD_LENGTH = 26


class _SidePanel:
    """The area function and, optionally, the lips and the status texts, to the right of the head."""

    def __init__(
        self, scene: Scene, values: FrameValues, times: NDArray[np.float64], locale: Locale, schematic: bool
    ) -> None:
        sampled_frames = values.speech.at(np.unique(subsample_times(times, charts.MAX_CHART_FRAME_COUNT)))
        rectangle = (0.635, 0.175, 0.345, 0.25 if schematic else 0.5)
        ax = charts.add_area_axes(scene.figure, rectangle, [sampled_frames.area_function()], locale, 8)
        self._area_curve = charts.add_area_curve(ax)
        scene.moving_artists.append(self._area_curve)
        self._schematic = schematic
        if schematic:
            title = locale.translate("lips_title")
            add_figure_text(scene.figure, 0.885, 0.715, title, fontsize=6.5, color=palette.LIP_APERTURE)
            self._lips = scene.add_drawing((0.785, 0.44, 0.2, 0.26), values.lips)
            self._status = StatusTexts(scene, 0.585, 0.68, values.voicing is not None, locale, 9.5)

    def update_panel(self, values: FrameValues, frame_index: int) -> None:
        charts.update_area_curve(self._area_curve, values.area_function, frame_index)
        if self._schematic:
            self._lips.set_points(values.lips.points[frame_index])
            self._status.update_status(values, frame_index)


def render_speech_frames(
    speech: Speech, times: NDArray[np.float64], frame_size: FrameSize, locale: Locale, schematic: bool
) -> Iterator[Pixels]:
    """Render the animation of a result.

    Args:
        speech: The result.
        times: Ascending times in seconds, one per frame.
        frame_size: Width and height in pixels. A square frame shows the head without the side panel.
        locale: Language and notation.
        schematic: Add airflow, voicing and the front view of the lips.

    Yields:
        RGBA pixels, shape (height, width, 4), in one buffer that the next frame overwrites.
    """
    frames = iterate_frames(speech, times)
    first_frame = next(frames)
    values = first_frame[0]
    scene = Scene(frame_size)
    head_width = frame_size[1] / frame_size[0]
    head = scene.add_drawing((0, 0, head_width, 1), values.annotated_head if schematic else values.head)
    notes = [captions.describe_origin(speech), *captions.describe_imputed_parts(speech)]
    note_text = ". ".join(note[locale.language] for note in notes)
    if head_width < 1:
        panel = _SidePanel(scene, values, times, locale, schematic)
        phone_text = scene.add_text(OutlineText(0.78, 0.865, 30))
        word_text = scene.add_text(OutlineText(0.78, 0.77, 13))
        note_style = {
            "va": "bottom",
            "fontsize": 6.5 if len(notes) == 1 else 4.5,
            "color": palette.SECONDARY_TEXT,
        }
        add_figure_text(scene.figure, 0.78, 0.01, textwrap.fill(note_text, 90), **note_style)
    else:
        panel = None
        phone_text = scene.add_text(OutlineText(0.11, 0.19, 26), is_moving=True)
        word_text = scene.add_text(OutlineText(0.02, 0.11, 11, is_centered=False), is_moving=True)
        for line_index, line in enumerate(reversed(textwrap.wrap(note_text, 100))):
            note = OutlineText(0.02, 0.016 + 0.021 * line_index, 5, palette.SECONDARY_TEXT, is_centered=False)
            scene.add_text(note, is_moving=True).text = line
    clock_text = scene.add_text(OutlineText(0.015 * head_width, 0.95, 8, is_centered=False), is_moving=True)

    time_range = times[0] - 1e-6, times[-1] + 1e-6
    phones = captions.build_phone_tier(speech, time_range, locale.notation)
    words = captions.build_word_tier(speech, time_range)
    for time, (values, frame_index) in zip(
        times.tolist(), itertools.chain([first_frame], frames), strict=True
    ):
        head.set_points((values.annotated_head if schematic else values.head).points[frame_index])
        if panel:
            panel.update_panel(values, frame_index)
        phone = captions.find_interval(phones, time)
        word = (
            locale.translate("unknown_phone")
            if phone.is_unknown
            else captions.find_interval(words, time).label
        )
        phone_text.text = phone.label
        word_text.text = captions.truncate_label(word, _MAX_WORD_LENGTH)
        clock_text.text = f"{locale.format_number(time, 2)} s"
        yield scene.render_pixels()
