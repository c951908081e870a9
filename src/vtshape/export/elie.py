"""Input for Benjamin Elie's simulator: one JSON file per frame, and a scenario file that lists them."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vtshape import time_selection
from vtshape.export.frame_selection import select_frames
from vtshape.export.quantities import (
    LAYOUT_VERSION,
    collect_side_branches,
    compute_optional_glottis,
)
from vtshape.phonetics.phone_set import SILENCE
from vtshape.validation import DEFAULT_SECTION_COUNT

if TYPE_CHECKING:
    from vtshape.fileio.tables import TableOption
    from vtshape.phonetics.timeline import Timeline
    from vtshape.prosody.intonation import Pitch
    from vtshape.speech import Speech

# The simulator joins the nose at the first tube with a positive `velumArea`, and subtracts `velumArea` from
# `area`. The oral areas already exclude the velum, so a negligible value marks the junction.
JUNCTION_MARKER_AREA_CM2 = 1e-4

_GLOTTAL_TRANSITION_MS = 30.0
_DECIMALS = 6


def write_elie(
    speech: "Speech",
    path: Path,
    *,
    frame: int | None = None,
    time: float | None = None,
    start: float | None = None,
    end: float | None = None,
    sections: int = DEFAULT_SECTION_COUNT,
    pharynx_sections: int | None = None,
    pitch: "Pitch" = None,
    phonation: str = "modal",
    phone_features: "TableOption" = None,
) -> None:
    """A scenario file and one area function file per frame, for Elie's simulator.

    The scenario is omitted for a single frame, and when the result has no glottal controls.

    Args:
        speech: The result to write.
        path: The scenario file. With `frame` or `time`, the file of that frame.
        frame: The index of a single frame.
        time: The time of a single frame, in seconds.
        start: The start of the series, in seconds.
        end: The end of the series, in seconds.
        sections: As in `Speech.area_function`.
        pharynx_sections: As in `Speech.area_function`.
        pitch: As in `Speech.glottis`.
        phonation: As in `Speech.glottis`.
        phone_features: As in `Speech.glottis`.

    Raises:
        VtshapeError: If an option is invalid.
    """
    series = frame is None and time is None
    selection, frame_paths = select_frames(
        speech, path, frame=frame, time=time, series=series, start=start, end=end
    )
    _write_frame_files(selection, frame_paths, sections, pharynx_sections)
    if series:
        start_time = min(time_selection.resolve_time_range(speech, start, end)[0], float(selection.times[0]))
        scenario = _build_scenario(
            selection,
            frame_paths,
            start_time,
            pitch=pitch,
            phonation=phonation,
            phone_features=phone_features,
        )
        if scenario:
            content = {
                "globalScenario": {"numberOfTubes": int(sections), **scenario},
                "vtshape": {"version": LAYOUT_VERSION, **speech.provenance, "start_time": start_time},
            }
            path.write_text(json.dumps(content, indent=1) + "\n", "ascii")


def _write_frame_files(
    speech: "Speech", paths: list[Path], section_count: int, pharynx_sections: int | None
) -> None:
    area_function = speech.area_function(section_count, pharynx_sections=pharynx_sections)
    port_areas, side_branches = speech.nasal_port().area, collect_side_branches(speech)
    tube_starts = area_function.lengths.cumsum(axis=1) - area_function.lengths
    junction_indices = abs(tube_starts - area_function.port_position[:, None]).argmin(axis=1)
    velum_areas = JUNCTION_MARKER_AREA_CM2 * (np.arange(section_count) == junction_indices[:, None])
    tubes = np.stack([area_function.areas + velum_areas, velum_areas, area_function.lengths], axis=-1)
    metadata = {"version": LAYOUT_VERSION, **speech.provenance, "fitted_parts": speech.fitted_parts}
    for index, path in enumerate(paths):
        content = {
            "VelumOpeningInCm": round(math.sqrt(port_areas[index]), _DECIMALS),
            "frameId": path.name,
            "tubes": [
                {"area": area, "velumArea": velum_area, "x": length}
                for area, velum_area, length in _round_values(tubes[index])
            ],
            "vtshape": {
                **metadata,
                "time": round(float(speech.times[index]), 9),
                "phone": str(speech.phones[index]),
                "unknown": bool(speech.unknown[index]),
                "port_position": _round_values(area_function.port_position[index]),
                "perimeters": _round_values(area_function.perimeters[index]),
                "side_branches": {
                    name: {key: _round_values(values[index]) for key, values in branch.items()}
                    for name, branch in side_branches.items()
                },
            },
        }
        path.write_text(json.dumps(content) + "\n", "ascii")


def _build_scenario(
    speech: "Speech", frame_paths: list[Path], start_time: float, **glottal_options: Any
) -> dict[str, Any] | None:
    """Return the scenario, with times in ms after `start_time`: the simulation always starts at 0.

    The simulation ends at the last frame, and the simulator fails on a later event.
    """
    frame_times_ms = _round_values(1000 * (speech.times - start_time))
    # The simulator interpolates F0 over its whole time axis, so the commands enclose the frames.
    f0_times = np.unique([start_time, *speech.times, speech.times[-1] + 1e-3])
    glottis = compute_optional_glottis(speech.at(f0_times), **glottal_options)
    if glottis is None or speech.timeline is None:
        return None
    timeline = speech.timeline.extract_time_range(start_time, max(float(speech.times[-1]), start_time + 1e-3))
    edges_ms = _round_values(1000 * (timeline.edges - start_time))
    return {
        "keyAreaFunctions": [
            {
                "mainAreaFunctionFile": path.name,
                "synthesisTime": time_ms,
                "transitionFromPreviousAreaFunction": "LIN",
            }
            for path, time_ms in zip(frame_paths, frame_times_ms, strict=True)
        ],
        "F0Commands": [
            {"FOInHz": f0, "timeInMs": time_ms}  # The simulator spells this key with the letter O.
            for f0, time_ms in _round_values(np.column_stack([glottis.f0, 1000 * (f0_times - start_time)]))
        ],
        "keyAG0": _build_glottal_keys(speech, timeline, **glottal_options),
        "segmentation": [
            {"sampaCode": token, "beginsAtInMs": begin_ms, "endsAtInMs": end_ms}
            for token, begin_ms, end_ms in zip(timeline.tokens, edges_ms, edges_ms[1:], strict=False)
        ],
    }


def _build_glottal_keys(
    speech: "Speech", timeline: "Timeline", **glottal_options: Any
) -> list[dict[str, Any]]:
    """Return one transition per token, centred on its start, to the glottal state at its midpoint."""
    glottis = speech.at((timeline.edges[:-1] + timeline.edges[1:]) / 2).glottis(**glottal_options)
    edges_ms = 1000 * (timeline.edges - timeline.start)
    token_durations_ms = np.diff(edges_ms)
    # Transitions do not overlap. The first lies wholly inside its token, and lasts at most 1 ms.
    max_durations_ms = np.r_[min(1.0, token_durations_ms[0] / 2), token_durations_ms[:-1]]
    transition_durations_ms = np.minimum(token_durations_ms, max_durations_ms).clip(
        max=_GLOTTAL_TRANSITION_MS
    )
    centres_ms = np.maximum(edges_ms[:-1], transition_durations_ms / 2)
    values = np.column_stack([glottis.abduction, glottis.voicing, centres_ms, transition_durations_ms])
    keys = [
        {
            "phoneticLabel": token,
            "Ag0Opening": abduction,
            "AgpActivation": int(voicing > 0.5),
            "synthesisTime": centre_ms,
            "duration": duration_ms,
            "transitionFromPreviousAG0": "COS",
        }
        for token, (abduction, voicing, centre_ms, duration_ms) in zip(
            timeline.tokens, _round_values(values), strict=True
        )
    ]
    # The simulator uses its first key only as the origin of the second, so the first token needs another.
    return [keys[0] | {"phoneticLabel": SILENCE, "AgpActivation": 0, "synthesisTime": 0.0}, *keys]


def _round_values(values: NDArray[Any]) -> Any:
    """Convert an array to nested lists, or a scalar to a float, with `_DECIMALS` decimals."""
    return values.astype(np.float64).round(_DECIMALS).tolist()
