"""The .mat format, for MATLAB and Octave."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from vtshape.errors import VtshapeError
from vtshape.export.mat_encoding import MAX_NAME_LENGTH, MAX_VARIABLE_BYTES, write_mat_variables
from vtshape.export.quantities import collect_side_branches, compute_export_area_function
from vtshape.export.record import build_record

if TYPE_CHECKING:
    from vtshape.fileio.tables import TableOption
    from vtshape.prosody.intonation import Pitch
    from vtshape.speech import Speech


def write_mat(
    speech: "Speech",
    path: Path,
    *,
    sections: int | None = None,
    length: float | None = None,
    pharynx_sections: int | None = None,
    pitch: "Pitch" = None,
    pressure: float | None = None,
    phonation: str = "modal",
    phone_features: "TableOption" = None,
    contours: bool = True,
) -> None:
    """MATLAB variables: the .csv quantities, perimeters, side branches and contours.

    Args:
        speech: The result to write.
        path: The destination file.
        sections: As in `Speech.area_function`.
        length: As in `Speech.area_function`, in cm.
        pharynx_sections: As in `Speech.area_function`.
        pitch: As in `Speech.glottis`.
        pressure: As in `Speech.glottis`, in Pa.
        phonation: As in `Speech.glottis`.
        phone_features: As in `Speech.glottis`.
        contours: Include the contours.

    Raises:
        VtshapeError: If an option is invalid, or a variable would exceed the size limit of the format.
    """
    first_frame = speech.at(speech.times[0])
    branches = collect_side_branches(first_frame).values()
    variable_bytes = len(speech.times) * max(
        compute_export_area_function(first_frame, sections, length, pharynx_sections).areas.nbytes,
        sum(values.nbytes for branch in branches for values in branch.values()),
        sum(contour.nbytes for contour in first_frame.contours.values()) if contours else 0,
    )
    if variable_bytes > MAX_VARIABLE_BYTES:
        raise VtshapeError(
            f"a variable would have {variable_bytes / 2**30:.1f} GiB, and the limit in a .mat file is 2 GiB. "
            "Use contours=False, or a lower fps."
        )

    area_function = compute_export_area_function(speech, sections, length, pharynx_sections)
    record = build_record(
        speech, area_function, contours=contours,
        pitch=pitch, pressure=pressure, phonation=phonation, phone_features=phone_features,
    )  # fmt: skip
    if contours:
        record["contours"] = {_to_field_name(part): contour for part, contour in speech.contours.items()}
        if len(record["contours"]) < len(speech.contours):
            raise VtshapeError(
                f"the part names {list(speech.contours)} are not distinct as MATLAB field names. "
                "Use ASCII letters, digits and underscores in them."
            )
    write_mat_variables(path, record)


def _to_field_name(part: str) -> str:
    return re.sub(r"^(?![A-Za-z])", "x", re.sub(r"\W", "_", part, flags=re.ASCII))[:MAX_NAME_LENGTH]
