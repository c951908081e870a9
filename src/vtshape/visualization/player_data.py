"""The JSON document that the player's JavaScript reads."""

import base64
import math
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.speech import Speech
from vtshape.time_selection import TimeRange, resolve_time_range, select_frame_times
from vtshape.visualization import captions, palette
from vtshape.visualization.airflow import AirPath
from vtshape.visualization.aligned_pair import AlignedPair, build_overlay_drawing
from vtshape.visualization.drawing import Bounds, Drawing
from vtshape.visualization.frame_values import (
    FRAMES_PER_BLOCK,
    MIN_VOICED_LEVEL,
    FrameValues,
    compute_frame_values,
    split_into_blocks,
)
from vtshape.visualization.head import PART_LABELS, compute_label_positions
from vtshape.visualization.localization import NOTATIONS, load_translations

JsonObject = dict[str, Any]
Tiers = dict[str, tuple[list[captions.Interval], list[captions.Interval]]]  # notation -> phones, words

FORMAT_VERSION = 2
MAX_FRAME_COUNT = 200_000  # 66 minutes at 50 frames per second
MAX_FPS = 200  # at a quarter of normal speed, this still gives one frame per screen refresh

# The value of one unit of the stored 16-bit integers, in the unit of each series (cm, cm² or Hz).
_QUANTIZATION_STEPS = {
    **dict.fromkeys(("head", "rescaledHead"), 0.005),
    **dict.fromkeys(("areas", "length", "lipAperture", "portWidth"), 0.002),
    **dict.fromkeys(("lips", "voicing"), 0.01),
    **dict.fromkeys(("formants", "airPath"), 1),
}


def build_player_data(speech: Speech, time_range: TimeRange | None = None) -> JsonObject:
    """Return what the player needs to show one result, without sound.

    Args:
        speech: The result.
        time_range: Start and end times in seconds. By default, all frames.

    Returns:
        A JSON-serializable object for `createPlayer` in the script of `build_player_script`.

    Raises:
        VtshapeError: The range has more than `MAX_FRAME_COUNT` frames.
    """
    time_range = time_range or resolve_time_range(speech)
    words = captions.build_word_tier(speech, time_range)
    tiers = {
        notation: (captions.build_phone_tier(speech, time_range, notation), words) for notation in NOTATIONS
    }
    values = _evaluate_range(speech, time_range)
    track = _serialize_track(values, tiers) | {"sharedEdges": time_range, "trackEdges": time_range}
    notes = captions.describe_excerpt(speech, time_range) + captions.describe_imputed_parts(speech)
    notes += captions.describe_unknown_intervals(speech, time_range)
    return _serialize_document([track], time_range, time_range[0], values.describe_schematic(), notes)


def build_comparison_data(pair: AlignedPair) -> JsonObject:
    """Return what the player needs to show a comparison, without sound.

    Args:
        pair: The aligned results, such as those of `vtshape.compare`.

    Returns:
        A JSON-serializable object for `createPlayer`.

    Raises:
        VtshapeError: A result has more than `MAX_FRAME_COUNT` frames.
    """
    edges = pair.alignment.edges.round(5).tolist()
    tracks, initial_values = [], []
    for track_index, speech in enumerate(pair.speeches):
        values = _evaluate_range(speech, pair.get_track_range(track_index))
        tiers = {notation: pair.build_tiers(track_index, notation) for notation in NOTATIONS}
        rescaling_target = pair.speeches[0] if track_index and not pair.has_one_anatomy else None
        track = _serialize_track(values, tiers, pair.compute_bounds(track_index), rescaling_target)
        track["title"] = {notation: pair.format_title(track_index, notation) for notation in NOTATIONS}
        tracks.append(
            track | {"sharedEdges": edges, "trackEdges": pair.alignment.track_edges[track_index].tolist()}
        )
        initial_values.append(compute_frame_values(speech, speech.times[0]))
    # The player puts the second track's points after all those of the first, schematic ones included.
    overlay = build_overlay_drawing(
        initial_values[0].annotated_head, initial_values[1].map_head(pair.speeches[0].anatomy)
    )
    schematic_note, notes = initial_values[0].describe_schematic(), pair.collect_notes()
    return _serialize_document(tracks, (edges[0], edges[-1]), pair.initial_time, schematic_note, notes) | {
        "overlay": _serialize_drawing(overlay),
        "differences": [edges[index : index + 2] for index in np.flatnonzero(pair.alignment.is_different)],
    }


def _evaluate_range(speech: Speech, time_range: TimeRange) -> FrameValues:
    times = select_frame_times(speech, time_range)[:: math.ceil(speech.fps / MAX_FPS)]
    if len(times) > MAX_FRAME_COUNT:
        raise VtshapeError(
            f"{time_range[1] - time_range[0]:g} s is {len(times):,} frames (maximum {MAX_FRAME_COUNT:,} in "
            "the player). Select a shorter range with start= and end=, or reduce fps."
        )
    return compute_frame_values(speech, times)


def _serialize_document(
    tracks: list[JsonObject],
    time_range: TimeRange,
    initial_time: float,
    schematic_note: captions.Note,
    notes: Sequence[captions.Note],
) -> JsonObject:
    return {
        "version": FORMAT_VERSION,
        "start": time_range[0],
        "end": time_range[1],
        "initialTime": initial_time,
        "tracks": tracks,
        "differences": [],
        "schematicNote": schematic_note,
        "notes": [captions.create_note("note_background"), *notes],
        "airPaths": [f"air_{air_path.name.lower()}" for air_path in AirPath],
        "minVoicedLevel": MIN_VOICED_LEVEL,
        "colors": {name: value for name, value in vars(palette).items() if name.isupper()},
        "translations": load_translations(),
    }


def _serialize_track(
    values: FrameValues, tiers: Tiers, bounds: Bounds | None = None, rescaling_target: Speech | None = None
) -> JsonObject:
    """Encode all frames. With `rescaling_target`, the head is also stored on that result's anatomy."""
    speech = values.speech
    blocks = []
    maxima = dict.fromkeys(("areas", "length", "formants", "lipAperture"), 0.0)
    for block in split_into_blocks(values):
        series = _collect_series(block, rescaling_target)
        maxima = {name: max(maximum, float(series[name].max())) for name, maximum in maxima.items()}
        blocks.append(base64.b64encode(_compress_series(series)).decode())
    head = block.annotated_head
    part_labels = []
    for key, position in compute_label_positions(speech.anatomy).items():
        curve, point_index, _ = PART_LABELS[key]
        target_index = int(head.curve_indices[curve][point_index]) if curve else None
        part_labels.append({"key": key, "position": position, "targetIndex": target_index})
    phone_tiers = (tiers[notation][0] for notation in NOTATIONS)
    return {
        "origin": captions.describe_origin(speech),
        "hasVoicing": values.voicing is not None,
        "head": _serialize_drawing(head, bounds) | {"labels": part_labels},
        "lips": _serialize_drawing(block.lips),
        "phones": [
            {
                "start": ipa.start,
                "end": ipa.end,
                "ipa": ipa.label,
                "sampa": sampa.label,
                "isUnknown": ipa.is_unknown,
            }
            for ipa, sampa in zip(*phone_tiers, strict=True)
        ],
        "words": [{"start": word.start, "end": word.end, "label": word.label} for word in tiers["ipa"][1]],
        "maxima": maxima,
        "times": speech.times.round(6).tolist(),
        "series": [
            {"name": name, "count": array.shape[1], "step": _QUANTIZATION_STEPS[name]}
            for name, array in series.items()
        ],
        "framesPerBlock": FRAMES_PER_BLOCK,
        "blocks": blocks,
    }


def _serialize_drawing(drawing: Drawing, bounds: Bounds | None = None) -> JsonObject:
    shapes = [
        {
            "indices": shape.indices.tolist(),
            "fill": shape.fill,
            "stroke": shape.stroke,
            "lineWidth": shape.line_width,
            "isDashed": shape.is_dashed,
            "isSchematic": shape.is_schematic,
        }
        for shape in drawing.shapes
    ]
    return {"shapes": shapes, "bounds": bounds or drawing.bounds, "origin": drawing.bounds[:2]}


def _collect_series(block: FrameValues, rescaling_target: Speech | None) -> dict[str, NDArray[np.floating]]:
    """Return name -> (T, count) values. Points are relative to the lower left corner of their drawing."""
    drawings = {"head": block.annotated_head, "lips": block.lips}
    if rescaling_target:
        drawings["rescaledHead"] = block.map_head(rescaling_target.anatomy)
    series: dict[str, NDArray[Any]] = {
        **{
            name: drawing.points - np.array(drawing.bounds[:2], np.float32)
            for name, drawing in drawings.items()
        },
        "areas": block.area_function.areas,
        "length": block.area_function.lengths.sum(axis=1),
        "formants": block.speech.formants(),
        "lipAperture": block.lip_apertures,
        "portWidth": block.nasal_port.width,
        "voicing": np.zeros_like(block.flow) if block.voicing is None else block.voicing,
        "airPath": block.air_paths,
    }
    return {name: np.nan_to_num(array).reshape(len(block.flow), -1) for name, array in series.items()}


def _compress_series(series: dict[str, NDArray[np.floating]]) -> bytes:
    """Encode frames as deflated 16-bit integers: all low bytes, then all high bytes.

    Each value is stored as its difference from the previous frame and from the value two columns earlier,
    which is the same coordinate of the previous point. Most results are 0 or ±1, and 128 is added so that
    they have a high byte of 0.
    """
    scaled_values = np.hstack([array / _QUANTIZATION_STEPS[name] for name, array in series.items()])
    integers = scaled_values.round().clip(-32767, 32767).astype("<i2")
    integers[1:] -= integers[:-1].copy()
    integers[:, 2:] -= integers[:, :-2].copy()
    byte_planes = (integers + 128).astype("<i2").view(np.uint8).reshape(-1, 2).T
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    return compressor.compress(byte_planes.tobytes()) + compressor.flush()
