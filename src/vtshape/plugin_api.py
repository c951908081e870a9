"""Everything that a plugin may import besides the top-level names of `vtshape`.

Importing this module does not import torch, so listing the installed formats stays fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vtshape.export.frame_selection import select_frames
from vtshape.export.registry import list_format_names
from vtshape.export.text_formatting import format_number_rows, format_provenance
from vtshape.fileio.tables import TableOption
from vtshape.phonetics.alphabets import ALPHABETS_BY_NAME
from vtshape.prosody.glottis import GlottalControls
from vtshape.prosody.intonation import Pitch
from vtshape.prosody.phone_features import map_to_french_tokens
from vtshape.time_selection import resolve_time_point, resolve_time_range
from vtshape.validation import validate_number_in_range

if TYPE_CHECKING:
    from vtshape.export.soundtrack import build_soundtrack
    from vtshape.geometry.sections import AreaFunction
    from vtshape.inputs.reader import read_timeline
    from vtshape.model.speaker import list_bundled_speakers
    from vtshape.visualization.player_data import build_comparison_data, build_player_data
    from vtshape.visualization.player_page import build_player_script, read_player_style

__all__ = [
    "ALPHABETS_BY_NAME",
    "AreaFunction",
    "GlottalControls",
    "Pitch",
    "TableOption",
    "build_comparison_data",
    "build_player_data",
    "build_player_script",
    "build_soundtrack",
    "format_number_rows",
    "format_provenance",
    "list_bundled_speakers",
    "list_format_names",
    "map_to_french_tokens",
    "read_player_style",
    "read_timeline",
    "resolve_time_point",
    "resolve_time_range",
    "select_frames",
    "validate_number_in_range",
]

# The names whose modules import torch or matplotlib. Each is imported on first use.
_LAZY_IMPORT_MODULES = {
    "AreaFunction": "vtshape.geometry.sections",
    "build_comparison_data": "vtshape.visualization.player_data",
    "build_player_data": "vtshape.visualization.player_data",
    "build_player_script": "vtshape.visualization.player_page",
    "build_soundtrack": "vtshape.export.soundtrack",
    "list_bundled_speakers": "vtshape.model.speaker",
    "read_player_style": "vtshape.visualization.player_page",
    "read_timeline": "vtshape.inputs.reader",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_IMPORT_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY_IMPORT_MODULES[name]), name)
