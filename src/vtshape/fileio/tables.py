"""Reading of two-column tables, such as a lexicon or an alphabet, from a mapping or a file."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from os import PathLike
from typing import Any, NamedTuple

from vtshape.errors import VtshapeError
from vtshape.fileio.text_decoding import decode_text, read_bytes

Table = Mapping[str, str | Sequence[str]]
TableOption = Table | str | PathLike[str] | None

_DELIMITERS = "\t;,|="  # In order of precedence within a line.
_QUOTED_CELL_PATTERN = re.compile(r'"[^"]*"')
_COMMENT_PATTERN = re.compile(r'"?#(?![\t;,=])|sep=.$|```')
_KEY_HEADING_PATTERN = re.compile(
    r"(?i)(mot|word|nom|name|label|entr[eéy]+|entrie|graphie|ortho\w*|spelling|french|français|forme?|terme?"
    r"|symbole?|[ée]tiquette|source|from|key|item)s?"
)
_VALUE_HEADING_PATTERN = re.compile(
    r"(?i)((x-?)?sampa|(?-i:IPA|API)|phon[eèéo]\w*|token|transcri\w+|pron[ou]nciation)s?"
    r"([ _]\(?(x?-?sampa|ipa|api|phon\w+)\)?)?"
)
# These can be valid transcriptions, so they are headings only beside a key heading.
_WEAK_VALUE_HEADING_PATTERN = re.compile(r"(?i)(ipa|api|phon|pron|son|sound|value|valeur|target|cible)s?")
_SPACED_PHONES_PATTERN = re.compile(r"(\S[~/:\\\u0300-\u036f]{,2}( +|$))+")
_LOWER_CASE_PHRASE_PATTERN = re.compile("[a-zà-ÿ' ]+")
_MAX_LINE_LENGTH = 10_000
_MAX_TITLE_LINE_COUNT = 5


class TableRow(NamedTuple):
    """One entry of a table, with the file and line, or the option name, that prefix its error messages."""

    source_location: str
    key: str
    value: str


def read_table_rows(table: Table | str | PathLike[str], option_name: str) -> list[TableRow]:
    """Read the entries of a two-column table.

    In a file, the columns are separated by a tab, ";", ",", "|", "=" or spaces. Comment lines, empty rows,
    empty columns, a header row and the titles above it are skipped. With a header row, the columns can be
    in any order, and further named columns are ignored.

    Args:
        table: A mapping from strings to strings or lists of strings, or the path of a file.
        option_name: The name of the option that supplied `table`, for error messages.

    Returns:
        The entries in order, without surrounding whitespace. Duplicate keys are retained.

    Raises:
        VtshapeError: The file cannot be read or has no entry, a row does not have two non-empty cells, or
            a key or value of the mapping is not text.
    """
    if isinstance(table, Mapping):
        return list(_read_mapping_rows(table, option_name))
    if not isinstance(table, str | PathLike):
        raise VtshapeError(f"{option_name}: expected a mapping or a path, got a {type(table).__name__}.")
    if rows := _read_file_rows(table):
        return rows
    raise VtshapeError(f"{table}: this {option_name} is empty. Give a table of two columns.")


def _read_mapping_rows(table: Table, option_name: str) -> Iterator[TableRow]:
    for key, value in table.items():
        parts: Sequence[Any] = value if isinstance(value, list | tuple) else [value]
        if not all(isinstance(part, str) for part in (key, *parts)):
            raise VtshapeError(f"{option_name}: the entry {key!r}: {value!r} is not text. Give strings.")
        yield TableRow(option_name, key.strip(), " ".join(parts).strip())


def _read_file_rows(path: str | PathLike[str]) -> list[TableRow]:
    text = decode_text(read_bytes(path), str(path))
    cells_by_line = {}
    for line_number, line in enumerate(text.split("\n"), 1):
        if len(line) > _MAX_LINE_LENGTH:
            raise VtshapeError(
                f"{path}, line {line_number}: the line has {len(line):,} characters "
                f"(maximum {_MAX_LINE_LENGTH:,}). Write one entry per line."
            )
        cells = _split_cells(line.lstrip("\ufeff"))
        if any(cells) and not _COMMENT_PATTERN.match(line.strip()):
            cells_by_line[line_number] = cells
    cells_by_line = _skip_titles(cells_by_line | _split_undelimited_lines(cells_by_line))

    first_row = next(iter(cells_by_line.values()), [])
    header_columns = _find_header_columns(first_row)
    columns = header_columns or sorted(
        {index for cells in cells_by_line.values() for index, cell in enumerate(cells) if cell}
    )
    rows = []
    for line_number, cells in cells_by_line.items():
        if header_columns and cells == first_row:
            continue
        source_location = f"{path}, line {line_number}"
        key, value, *other_cells = [*(cells[index] if index < len(cells) else "" for index in columns), ""]
        if not key or not value:
            raise VtshapeError(
                f"{source_location}: {next(filter(None, cells))[:40]!r} has one column, expected two. "
                "Fill in the empty cell, or start the line with '# ' if it is a title or a comment."
            )
        if any(cells[len(first_row) :] if header_columns else other_cells):
            raise VtshapeError(
                f"{source_location}: the row of {key[:40]!r} has over two columns. Remove the other columns, "
                "or add a header row that names every column, such as 'word', 'sampa', 'comment'."
            )
        rows.append(TableRow(source_location, key, value))
    return rows


def _split_cells(line: str) -> list[str]:
    unquoted_line = _QUOTED_CELL_PATTERN.sub("x", line).strip(" ")
    delimiter = next((item for item in _DELIMITERS if item in unquoted_line), "\t")
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells] or [""]


def _split_undelimited_lines(cells_by_line: dict[int, list[str]]) -> dict[int, list[str]]:
    """Split at the first space each line that has no delimiter and is not a title."""
    split_lines = {
        number: cells[0].split(maxsplit=1) for number, cells in cells_by_line.items() if len(cells) == 1
    }
    unambiguous_lines = {
        number: cells
        for number, cells in split_lines.items()
        if _find_header_columns(cells) or (len(cells) == 2 and _SPACED_PHONES_PATTERN.fullmatch(cells[1]))
    }
    if len(split_lines) < len(cells_by_line):
        return unambiguous_lines
    first_line_number = min(unambiguous_lines, default=0)
    return {
        number: cells
        for number, cells in split_lines.items()
        if number >= first_line_number or not _LOWER_CASE_PHRASE_PATTERN.fullmatch(cells[-1])
    }


def _find_header_columns(cells: list[str]) -> list[int] | None:
    """Return the indices of the key column and the value column if `cells` is a header row."""
    filled_columns = [index for index, cell in enumerate(cells) if cell]
    if len(filled_columns) < 2:
        return None
    named_key_columns = [index for index in filled_columns if _KEY_HEADING_PATTERN.fullmatch(cells[index])]
    key_column = (named_key_columns or filled_columns)[0]
    value_patterns = [_VALUE_HEADING_PATTERN, *([_WEAK_VALUE_HEADING_PATTERN] if named_key_columns else [])]
    for pattern in value_patterns:
        for index in filled_columns:
            is_in_order = index > key_column or (index < key_column and pattern is _VALUE_HEADING_PATTERN)
            if is_in_order and pattern.fullmatch(cells[index]):
                return [key_column, index]
    return None


def _skip_titles(cells_by_line: dict[int, list[str]]) -> dict[int, list[str]]:
    """Remove the lines above the header row, or the phrases above the first empty row.

    Any other title is retained and causes an error, because it could be an incomplete entry.
    """
    first_line_number = 0
    has_only_phrases = True
    for line_number, cells in islice(cells_by_line.items(), _MAX_TITLE_LINE_COUNT + 1):
        first_cell, *other_cells = filter(None, cells)
        if _find_header_columns(cells):
            first_line_number = line_number
            break
        if other_cells and (" " not in first_cell or _SPACED_PHONES_PATTERN.fullmatch(other_cells[0])):
            break
        has_only_phrases = has_only_phrases and not other_cells and " " in first_cell
        if has_only_phrases and line_number + 1 not in cells_by_line:
            first_line_number = line_number + 1
    return {number: cells for number, cells in cells_by_line.items() if number >= first_line_number}
