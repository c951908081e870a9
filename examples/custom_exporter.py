"""A custom format: one function, and one entry point in your package's pyproject.toml.

    [project.entry-points."vtshape.exporters"]
    lips = "custom_exporter:write_lip_aperture"

When that package is installed, `speech.export("a.lips")` and `vtshape predict ... -o a.lips` call it.
"""

from pathlib import Path

import numpy as np

import vtshape


def write_lip_aperture(speech: vtshape.Speech, path: Path, *, decimals: int = 3) -> None:
    """The time and the lip aperture of each frame, in cm."""
    table = np.column_stack([speech.times, speech.tract_variables()["lip_aperture"]])
    np.savetxt(path, table, ["%.6f", f"%.{decimals}f"], "\t", header="time_s\tlip_aperture_cm", comments="")


if __name__ == "__main__":
    write_lip_aperture(vtshape.predict(text="Papa"), Path("papa.lips"))
    print(Path("papa.lips").read_text())
