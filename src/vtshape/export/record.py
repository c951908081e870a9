"""The nested record of named arrays that the .json and .mat formats share."""

from typing import TYPE_CHECKING, Any

from vtshape.export.quantities import (
    LAYOUT_VERSION,
    SIDE_BRANCH_UNITS,
    Quantity,
    collect_frame_quantities,
    collect_side_branches,
)

if TYPE_CHECKING:
    from vtshape.geometry.sections import AreaFunction
    from vtshape.speech import FloatArray, Speech


def build_record(
    speech: "Speech", area_function: "AreaFunction[FloatArray]", *, contours: bool, **glottal_options: Any
) -> dict[str, Any]:
    """Collect the metadata and the arrays of a result.

    Args:
        speech: The result to export.
        area_function: The area function of `speech`.
        contours: Include the contours.
        **glottal_options: The arguments of `Speech.glottis`.

    Returns:
        Stored key -> number, string, list of strings, array with the frame as first axis, or nested record.

    Raises:
        VtshapeError: If a glottal option is invalid.
    """
    quantities = collect_frame_quantities(speech, area_function, **glottal_options)
    quantities["perimeters"] = Quantity(area_function.perimeters, "cm")
    units: dict[str, Any] = {name: unit for name, (_, unit) in quantities.items() if unit}
    units["side_branches"] = SIDE_BRANCH_UNITS
    return {
        "version": LAYOUT_VERSION,
        **speech.provenance,
        "fps": float(speech.fps),
        "fitted_parts": list(speech.fitted_parts),
        "units": units | ({"contours": "cm"} if contours else {}),
        **{name: values for name, (values, _) in quantities.items()},
        "side_branches": collect_side_branches(speech),
        **({"contours": speech.contours} if contours else {}),
    }
