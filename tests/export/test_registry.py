"""Exporter lookup, third-party exporters, and the protection of existing files."""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import vtshape
from vtshape import VtshapeError
from vtshape.cli import main
from vtshape.export import registry

EXAMPLE_PATH = Path(__file__).resolve().parents[2] / "examples" / "custom_exporter.py"
FAULTY_MODULE_SOURCE = """
def write_then_raise(speech, path):
    path.write_text("partial")
    raise KeyError("missing")

def write_nothing(speech, path):
    pass

def exit_process(speech, path):
    raise SystemExit(3)

def write_then_interrupt(speech, path):
    path.write_text("partial")
    raise KeyboardInterrupt

not_callable = 3
"""


@pytest.fixture
def install_package(tmp_path_factory, monkeypatch):
    """A function that adds a distribution with exporter entry points to `sys.path`."""
    site_directory = tmp_path_factory.mktemp("site")
    shutil.copy(EXAMPLE_PATH, site_directory)
    (site_directory / "faulty.py").write_text(FAULTY_MODULE_SOURCE)
    monkeypatch.syspath_prepend(site_directory)

    def add_distribution(package, **entry_points):
        (metadata_directory := site_directory / f"{package}-1.0.dist-info").mkdir()
        (metadata_directory / "METADATA").write_text(
            f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n"
        )
        lines = "".join(f"{name} = {target}\n" for name, target in entry_points.items())
        (metadata_directory / "entry_points.txt").write_text(f"[vtshape.exporters]\n{lines}")
        registry.read_entry_points.cache_clear()

    yield add_distribution
    registry.read_entry_points.cache_clear()
    for module in ("custom_exporter", "faulty"):
        sys.modules.pop(module, None)


def test_entry_point_adds_format(install_package, speech, tmp_path, capsys):
    install_package("lips", lips="custom_exporter:write_lip_aperture")
    speech.export(tmp_path / "a.lips")
    _, *rows = csv.reader((tmp_path / "a.lips").read_text().splitlines(), delimiter="\t")
    expected = speech.tract_variables()["lip_aperture"]
    assert [float(row[1]) for row in rows] == pytest.approx(expected, abs=1e-3)

    assert main(["predict", "--text", "a", "-o", str(tmp_path / "a.lips"), "-O", "decimals=1"]) == 0
    assert len((tmp_path / "a.lips").read_text().split()[-1]) == len("0.0")
    main(["formats"])
    assert "lip aperture of each frame, in cm. [lips]" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("target", "expected_message"),
    [
        ("no_such_module:write", "cannot be loaded .*Reinstall other"),
        ("not a name!", "cannot be loaded"),
        ("faulty:not_callable", "cannot be loaded"),
        ("faulty:write_then_raise", "failed .KeyError.*maintainers of other"),
        ("faulty:exit_process", "failed .SystemExit"),
        ("faulty:write_nothing", "wrote no file"),
    ],
)
def test_broken_plugin_affects_only_its_format(
    install_package, speech, tmp_path, capsys, target, expected_message
):
    install_package("other", bad=target)
    (existing_path := tmp_path / "a.bad").write_text("old")
    with pytest.raises(VtshapeError, match=expected_message):
        speech.export(existing_path, overwrite=True)
    speech.export(tmp_path / "a.PitchTier")
    assert {path.name for path in tmp_path.iterdir()} == {"a.bad", "a.PitchTier"}
    assert existing_path.read_text() == "old"
    assert main(["formats"]) == 0
    assert "VocalTractTier" in capsys.readouterr().out


def test_export_leaves_no_file_after_interrupt(install_package, speech, tmp_path):
    install_package("other", bad="faulty:write_then_interrupt")
    with pytest.raises(KeyboardInterrupt):
        speech.export(tmp_path / "a.bad")
    assert not list(tmp_path.iterdir())


def test_plugin_cannot_override_format(install_package, speech, tmp_path):
    install_package("one", csv="faulty:write_then_raise", same="faulty:write_then_raise")
    install_package("two", same="faulty:write_nothing")
    assert registry.load_format("csv", "").package == "vtshape"
    with pytest.raises(VtshapeError, match="one and two both provide same"):
        speech.export(tmp_path / "a.same")


@pytest.mark.parametrize(("suffix", "plugin"), [("wav", "vtshape-vtl"), ("STL", "vtshape-mesh")])
def test_missing_plugin_error_has_install_hint(monkeypatch, speech, tmp_path, suffix, plugin):
    monkeypatch.setattr(registry, "read_entry_points", dict)
    with pytest.raises(VtshapeError, match=f"pip install ./plugins/{plugin}.*subdirectory=plugins/{plugin}"):
        speech.export(tmp_path / f"a.{suffix}")


def test_plugin_api_imports_no_heavy_library():
    code = "import sys, vtshape.plugin_api; print(*{'torch', 'matplotlib', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


def test_plugin_api_provides_every_listed_name():
    from vtshape import plugin_api

    assert [name for name in plugin_api.__all__ if not hasattr(plugin_api, name)] == []


@pytest.mark.parametrize(
    ("file_name", "expected_message"),
    [
        ("a.xyz", "unknown format 'xyz'.*VocalTractTier"),
        ("a", "no suffix"),
        ("missing/a.csv", "Check that its directory exists"),
        ("directory.csv", "is a directory"),
        ("a\0.csv", "null character"),
        ("a" * 300 + ".csv", "cannot be written"),
    ],
)
def test_export_rejects_invalid_path(speech, tmp_path, file_name, expected_message):
    (tmp_path / "directory.csv").mkdir()
    with pytest.raises(VtshapeError, match=expected_message):
        speech.export(tmp_path / file_name)
    assert [path.name for path in tmp_path.rglob("*")] == ["directory.csv"]


def test_export_rejects_non_boolean_overwrite(speech, tmp_path):
    (path := tmp_path / "a.csv").write_text("measurements")
    with pytest.raises(VtshapeError, match="overwrite must be True or False, got 'no'"):
        speech.export(path, overwrite="no")
    assert path.read_text() == "measurements"


def test_export_keeps_its_input_even_if_vtshape_wrote_it(speech, tmp_path):
    speech.export(path := tmp_path / "a.TextGrid")
    (link_path := tmp_path / "link.csv").symlink_to(path)
    original_content, repredicted_speech = path.read_bytes(), vtshape.predict(path).resample(20)
    for output_path in (path, link_path):
        with pytest.raises(VtshapeError, match=r"is the input of this result.*overwrite=True"):
            repredicted_speech.export(output_path)
    assert path.read_bytes() == original_content
    repredicted_speech.export(path, overwrite=True)
    assert path.read_bytes() != original_content


def test_format_argument_overrides_suffix(speech, tmp_path):
    speech.export(str(tmp_path / "a.dat"), format="NPZ")
    assert [(path.name, path.read_bytes()[:2]) for path in tmp_path.iterdir()] == [("a.dat", b"PK")]


def test_select_frames_reports_default_frame(speech, export_file):
    with pytest.warns(UserWarning, match=r"contains /a/ at 2\.25 s"):
        path = export_file(speech, "VocalTract")
    assert "! At 2.2500 s" in path.read_text()


def test_select_frames_rejects_too_many_files(speech, export_file):
    with pytest.raises(VtshapeError, match="limit of 30,000 files"):
        export_file(speech.at([2 + index / 40_000 for index in range(40_000)]), "Polygon", series=True)


@pytest.mark.parametrize(
    ("suffix", "options", "expected_message"),
    [
        ("csv", {"sections": 20, "length": 0.5}, "Give one of them"),
        ("csv", {"rows": "columns"}, "'frames', 'phones', 'sections', got 'columns'"),
        ("csv", {"phonation": "loud"}, "breathy"),
        ("Table", {"rows": "sections"}, "'frames' or 'phones'"),
        ("json", {"sections": 0}, "sections"),
        ("mat", {"fps": -1}, "fps"),
        ("ema.csv", {"behind_tip": (1, 2)}, "three distances"),
        ("ema.csv", {"behind_tip": (1, 2, 30)}, "from 0 to"),
        ("RealTier", {"variable": "jaw"}, "lip_aperture"),
        ("VocalTract", {"time": 9}, "from 2 to 3.3 s"),
        ("Polygon", {"frame": 1, "series": True}, "for one file"),
        ("Formant", {"sections": 20}, "has no option 'sections'"),
    ],
)
def test_export_rejects_invalid_option(speech, export_file, tmp_path, suffix, options, expected_message):
    with pytest.raises(VtshapeError, match=expected_message) as error:
        export_file(speech, suffix, **options)
    assert str(error.value).startswith(str(tmp_path / "l'été"))
    assert not list(tmp_path.iterdir())
