"""The player's script and style sheet, and the self-contained HTML page that embeds them."""

import base64
import html
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from graphlib import TopologicalSorter
from importlib.resources import files

from vtshape.visualization.localization import Locale
from vtshape.visualization.player_data import JsonObject

_ENTRY_MODULE = "player.js"
_IMPORT_STATEMENT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+\.js)";\n', re.MULTILINE)
_EXPORT_KEYWORD = re.compile(r"^export ", re.MULTILINE)
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; media-src blob:"
)
_MAX_TITLE_WORD_COUNT = 8


@cache
def build_player_script() -> str:
    """Join the player's JavaScript modules into one.

    The modules share one scope afterwards, so their top-level names must be unique.

    Returns:
        An ES module that exports `createPlayer`, which is documented in `player/player.js`.
    """
    sources: dict[str, str] = {}
    pending_names = [_ENTRY_MODULE]
    while pending_names:
        name = pending_names.pop()
        sources[name] = _read_player_file(name)
        pending_names += [
            imported for imported in _IMPORT_STATEMENT.findall(sources[name]) if imported not in sources
        ]
    dependencies = {name: _IMPORT_STATEMENT.findall(source) for name, source in sources.items()}
    modules = [
        _IMPORT_STATEMENT.sub("", sources[name]) for name in TopologicalSorter(dependencies).static_order()
    ]
    return "".join(_EXPORT_KEYWORD.sub("", module) for module in modules[:-1]) + modules[-1]


def read_player_style() -> str:
    """Return the player's style sheet.

    Returns:
        CSS whose rules all apply inside the element of class `vtshape-player`.
    """
    return _read_player_file("player.css")


def render_player_page(
    player_data: JsonObject, sounds: Sequence[bytes | None], locale: Locale, metadata: Mapping[str, str]
) -> Iterator[str]:
    """Generate an HTML page that needs no network.

    Args:
        player_data: The result of `build_player_data` or `build_comparison_data`.
        sounds: For each track, the content of a mono 16-bit WAV file, or None.
        locale: The initial language and notation.
        metadata: Written as `<meta name="vtshape:KEY">` elements.

    Yields:
        Consecutive parts of the page.
    """
    track_titles = [
        " ".join(word["label"] for word in track["words"][:_MAX_TITLE_WORD_COUNT])
        for track in player_data["tracks"]
    ]
    yield (
        f'<!doctype html>\n<html lang="{locale.language}">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_SECURITY_POLICY}">\n'
        f"<title>{html.escape(' / '.join(filter(None, track_titles)) or 'vtshape')}</title>\n"
    )
    for key, value in metadata.items():
        yield f'<meta name="vtshape:{key}" content="{html.escape(value)}">\n'
    yield f"<style>\nbody {{ margin: 0; background: white; }}\n{read_player_style()}</style>\n<main></main>\n"
    options = {"language": locale.language, "notation": locale.notation}
    encoded_sounds = [sound and base64.b64encode(sound).decode() for sound in sounds]
    yield '<script type="application/json" id="content">'
    content = {"data": player_data, "options": options, "sounds": encoded_sounds}
    # Without "<", no label can close the element.
    for part in json.JSONEncoder(separators=(",", ":")).iterencode(content):
        yield part.replace("<", "\\u003c")
    yield f'</script>\n<script type="module">\n{build_player_script()}'
    yield _IMPORT_STATEMENT.sub("", _read_player_file("standalone-page.js")) + "</script>\n"


def _read_player_file(name: str) -> str:
    return files(__package__).joinpath("player", name).read_text("utf-8")
