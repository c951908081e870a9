"""`vtshape install-praat`: install the menu plugin in Praat's preferences directories."""

import argparse
import sys
from importlib.resources import files
from pathlib import Path

from vtshape.fileio.atomic_write import translate_write_errors, write_atomically

_PLUGIN_DIRECTORY_NAME = "plugin_vtshape"
# Relative to the home directory, for Praat 6 and for Praat 7. Praat 7 loads plugins from both, but
# scripts find the plugin through `preferencesDirectory$`, which is the second.
_PREFERENCES_DIRECTORIES = {
    "darwin": ("Library/Preferences/Praat Prefs", "Library/Application Support/Praat"),
    "win32": ("Praat", "AppData/Roaming/Praat"),
    "linux": (".praat-dir", ".config/praat"),
}

# A Praat script must be called with exactly one argument per field, and a list field accepts no file
# path. The menu therefore runs a copy of each script, NAME_menu.praat, with this text in place of `endform`.
_MENU_FORM_END = """\
    comment The bundled speaker is used if the field Speaker is empty.
    optionmenu Bundled_speaker 1
{options}endform
if speaker$ = ""
    speaker$ = bundled_speaker$
endif
# One confirmation replaces one per file operation.
if praatVersion >= 7000
    askForTrust ()
endif
"""


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    """Add the `install-praat` command.

    Args:
        subparsers: The top-level subparsers.
    """
    parser = subparsers.add_parser(
        "install-praat", help="add vtshape to Praat's menus", description="Add vtshape to Praat's menus."
    )
    parser.add_argument(
        "--folder", help="Praat's preferences directory (default: those of Praat 6 and Praat 7)"
    )
    parser.set_defaults(run=_install_plugin)


def _install_plugin(args: argparse.Namespace) -> int:
    default_directories = _PREFERENCES_DIRECTORIES.get(sys.platform, _PREFERENCES_DIRECTORIES["linux"])
    directories = [Path(args.folder)] if args.folder else [Path.home() / name for name in default_directories]
    texts_by_name = _build_plugin_files()
    for preferences_directory in directories:
        plugin_directory = preferences_directory / _PLUGIN_DIRECTORY_NAME
        with translate_write_errors(plugin_directory):
            plugin_directory.mkdir(parents=True, exist_ok=True)
        with write_atomically(plugin_directory / "setup.praat", overwrite=True) as temporary_path:
            for name, text in texts_by_name.items():
                temporary_path.with_name(name).write_text(text, "utf-8")
        print(f"Installed in {plugin_directory}")
    print("Restart Praat and select a TextGrid. To uninstall, delete each directory above.")
    return 0


def _build_plugin_files() -> dict[str, str]:
    from vtshape.model.speaker import list_bundled_speakers

    # Praat is rarely started from a shell, so its PATH may not contain this environment.
    texts_by_name = {"python.txt": sys.executable}
    speaker_options = "".join(f"        option {name}\n" for name in list_bundled_speakers())
    for script in files("vtshape_praat").iterdir():
        if script.name.endswith(".praat"):
            texts_by_name[script.name] = text = script.read_text("utf-8")
            if "endform\n" in text:
                menu_text = text.replace("endform\n", _MENU_FORM_END.format(options=speaker_options))
                texts_by_name[script.name.replace(".praat", "_menu.praat")] = menu_text
    return texts_by_name
