from pathlib import Path

import pytest

import vtshape


@pytest.mark.parametrize(
    "arguments",
    [
        "-o in/a.TextGrid",
        "-o in/../in/a.TextGrid --overwrite",
        "-o in/ -f TextGrid --overwrite",
        "-o link.TextGrid --overwrite",
        "-o a.npz --log in/a.TextGrid --overwrite",
        "-o own.csv --alphabet own.csv --overwrite",
        "-o own.csv --audio own.csv --overwrite",
        "in/a.TextGrid -o own.csv --alphabet own.csv --overwrite",
    ],
)
def test_input_is_never_replaced(arguments, run_command, write_textgrid, read_tree):
    Path("link.TextGrid").symlink_to(write_textgrid("in/a.TextGrid"))
    Path("own.csv").write_text("p,b\n")
    expected = read_tree()
    exit_status, (line,) = run_command(f"predict in/a.TextGrid {arguments}")
    assert exit_status == 1
    assert "is an input" in line
    assert read_tree() == expected


@pytest.mark.parametrize(
    ("user_path", "arguments"),
    [
        ("wav/005.wav", "corpus -o wav/ -f wav"),
        ("corpus/005.npz", "corpus/005.TextGrid -o corpus/005.npz"),
        ("corpus/005.npz", "corpus -o corpus"),
        ("aligned/005.TextGrid", "corpus -o aligned -f TextGrid"),
        ("results.csv", "corpus -o results.csv"),
        ("notes.txt", "corpus -o out --log notes.txt"),
        ("a_00001.Polygon", "corpus/005.TextGrid -o a.Polygon -O series=yes"),
    ],
)
def test_user_file_is_replaced_only_with_overwrite(
    user_path, arguments, run_command, write_textgrid, read_tree
):
    if "wav" in arguments:
        pytest.importorskip("vtshape_vtl")
    write_textgrid("corpus/005.TextGrid", "a")
    Path(user_path).parent.mkdir(exist_ok=True)
    Path(user_path).write_bytes(b"user data")
    expected = read_tree()
    exit_status, (line,) = run_command(f"predict {arguments}")
    assert (exit_status, read_tree()) == (1, expected)
    assert user_path in line
    assert "--overwrite" in line
    assert run_command(f"predict {arguments} --overwrite") == (0, [])
    assert Path(user_path).read_bytes() != b"user data"
    # The file is now an output, so the same command works again without the flag.
    assert run_command(f"predict {arguments}") == (0, [])


def test_protected_output_does_not_block_other_inputs(run_command, write_textgrid):
    write_textgrid("corpus/a.TextGrid")
    write_textgrid("corpus/b.TextGrid", "m i")
    Path("corpus/a.npz").write_text("contours")
    exit_status, _ = run_command("predict corpus -o corpus -q")
    assert (exit_status, Path("corpus/a.npz").read_text()) == (1, "contours")
    assert vtshape.load("corpus/b.npz").timeline.tokens == ("m", "i")


def test_output_of_same_run_is_not_replaced(run_command, write_textgrid):
    write_textgrid("a.TextGrid")
    write_textgrid("a.ema.TextGrid")
    exit_status, lines = run_command("predict a.TextGrid a.ema.TextGrid -o out -f csv,ema -q --overwrite")
    assert exit_status == 1
    assert "a.ema.csv: this run has already written it" in lines[-1]
