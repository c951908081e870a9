"""docs/api.md lists every public name, with the signature that it has in the code."""

import ast
import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import vtshape
from vtshape import frame_evaluator, quantity_options
from vtshape.export import npz_archive
from vtshape.geometry.parts import PARTS
from vtshape.model import frame_times

REFERENCE = (Path(__file__).parents[2] / "docs/api.md").read_text("utf-8")
OWNERS_BY_HEADING = {
    "Top-level names": vtshape,
    "Speech": vtshape.Speech,
    "Speaker": vtshape.Speaker,
    "Comparison": vtshape.Comparison,
    "`vtshape.functional`": vtshape.functional,
}
# Subsections whose tables do not list members.
NON_MEMBER_HEADINGS = ("Arguments of `predict`", "Contours")


def get_section(heading):
    """Return the text under a heading, including its subsections."""
    match = re.search(rf"^(#+) {re.escape(heading)}\n(.*?)(?=^(?!\1#)#+ |\Z)", REFERENCE, re.M | re.S)
    return match[2]


def list_first_column_entries(text):
    return [entry for cell in re.findall(r"^\|(.*?)\|", text, re.M) for entry in re.findall("`(.*?)`", cell)]


def list_documented_members(heading):
    """Return name -> entry, such as "at" -> "at(times)"."""
    text = get_section(heading)
    for excluded_heading in NON_MEMBER_HEADINGS:
        text = text.replace(get_section(excluded_heading), "")
    return {entry.partition("(")[0]: entry for entry in list_first_column_entries(text)}


def list_internal_members(heading):
    row = re.search(rf"^\| `{heading.strip('`')}` \|(.*)", get_section("Internal members"), re.M)
    return re.findall("`(.*?)`", row[1]) if row else []


def list_actual_members(owner):
    if owner is vtshape:
        names = vtshape.__all__
    elif inspect.isclass(owner):
        names = {*dir(owner), *(field.name for field in dataclasses.fields(owner))}
    else:
        names = [n for n, value in vars(owner).items() if getattr(value, "__module__", "") == owner.__name__]
    return [name for name in names if not name.startswith("_")]


def format_call(name, function):
    """Return the signature without `self` and annotations, as `ast.unparse` formats it."""
    parameters = inspect.signature(function).parameters.values()
    signature = inspect.Signature([p.replace(annotation=p.empty) for p in parameters if p.name != "self"])
    return normalize_call(f"{name}{signature}")


def normalize_call(call):
    return ast.unparse(ast.parse(f"def {call}: pass"))


@pytest.mark.parametrize("heading", OWNERS_BY_HEADING)
def test_api_reference_lists_every_public_name(heading):
    listed_names = [*list_documented_members(heading), *list_internal_members(heading)]
    assert sorted(listed_names) == sorted(list_actual_members(OWNERS_BY_HEADING[heading]))


@pytest.mark.parametrize("heading", OWNERS_BY_HEADING)
def test_api_reference_signatures_match_code(heading):
    entries = list_documented_members(heading)
    members = {name: getattr(OWNERS_BY_HEADING[heading], name, None) for name in entries}
    expected = {
        name: format_call(name, value) for name, value in members.items() if inspect.isfunction(value)
    }
    actual = {name: normalize_call(entry) for name, entry in entries.items() if "(" in entry}
    assert expected and actual == expected


def test_api_reference_describes_every_predict_argument():
    actual = list_first_column_entries(get_section("Arguments of `predict`"))
    assert actual == list(inspect.signature(vtshape.predict).parameters)


def test_api_reference_lists_parts_in_tensor_order():
    assert list_first_column_entries(get_section("Contours")) == list(PARTS)


@pytest.mark.parametrize(
    "expected_text",
    [
        f"| {frame_times.MAX_FRAME_COUNT:,} |",
        f"| {quantity_options.MAX_FREQUENCY_COUNT:,} |",
        f"| {frame_evaluator.MAX_RESULT_BYTES // 2**30} GiB |",
        f"| {npz_archive.MAX_BYTES_AT_ANY_RATIO // 2**20} MiB or",
        f"at most {npz_archive.MAX_DECOMPRESSED_BYTES // 2**30} GiB |",
    ],
)
def test_api_reference_limits_match_code(expected_text):
    assert expected_text in get_section("Limits")
