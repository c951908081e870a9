"""Every relative link, image and anchor of README.md and docs/ resolves, as GitHub renders the pages."""

import os
import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT_DIRECTORY = Path(__file__).resolve().parents[2]
PAGE_PATHS = [ROOT_DIRECTORY / "README.md", *sorted((ROOT_DIRECTORY / "docs").rglob("*.md"))]


@cache
def parse_page(path):
    return MarkdownIt("commonmark").enable("table").parse(path.read_text("utf-8"))


def list_link_targets(path):
    children = [child for token in parse_page(path) for child in token.children or ()]
    return [child.attrs[key] for child in children for key in ("href", "src") if key in child.attrs]


def list_anchors(path):
    """Return GitHub's anchor of each heading: lower case, without punctuation, and numbered if repeated."""
    tokens, counts, anchors = parse_page(path), Counter(), []
    for index in (index for index, token in enumerate(tokens) if token.type == "heading_open"):
        title = "".join(child.content for child in tokens[index + 1].children)
        anchor = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
        anchors.append(f"{anchor}-{counts[anchor]}" if counts[anchor] else anchor)
        counts[anchor] += 1
    return anchors


def resolve_link_path(page_path, target):
    """Return the file of a link, or None for a link to another site."""
    url = urlsplit(target)
    if url.scheme or url.netloc:
        return None
    return Path(os.path.normpath(page_path.parent / unquote(url.path))) if url.path else page_path


def find_broken_links(page_path):
    broken_targets = []
    for target in list_link_targets(page_path):
        path, anchor = resolve_link_path(page_path, target), unquote(urlsplit(target).fragment)
        if path and (
            not path.exists() or (anchor and path.suffix == ".md" and anchor not in list_anchors(path))
        ):
            broken_targets.append(target)
    return broken_targets


@pytest.mark.parametrize("page_path", PAGE_PATHS, ids=lambda path: path.name)
def test_manual_links_resolve(page_path):
    assert find_broken_links(page_path) == []


def test_link_check_reports_missing_files_and_anchors(tmp_path):
    (tmp_path / "other.md").write_text(
        "# The `paper`'s .npz\n\n## Été\n\n## Été\n\n```sh\n# comment\n```\n", "utf-8"
    )
    valid_targets = ["other.md#the-papers-npz", "other.md#été-1", "#title", "https://example.org/absent.md"]
    broken_targets = ["absent.md", "other.md#comment", "#absent"]
    links = " ".join(f"[text]({target})" for target in [*valid_targets, *broken_targets])
    page_path = tmp_path / "page.md"
    page_path.write_text(
        f"# Title\n\n{links} `[code](code.md)`\n\n| A |\n|---|\n| ![text](absent.png) |\n", "utf-8"
    )
    assert find_broken_links(page_path) == [*broken_targets, "absent.png"]
