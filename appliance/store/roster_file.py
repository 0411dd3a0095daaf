"""A club's list of names, as a spreadsheet saves it or a person types it."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import whitespace
from typing import Literal

from appliance.errors import UserError
from appliance.store.labels import MAX_GROUP_LENGTH, MAX_NAME_LENGTH, TARGET_RANGE_S, plain, same_key, tidy

MAX_FILE_BYTES = 500_000
MAX_ATHLETES = 2000
MAX_LINES = 10_000  # not counting the empty rows that a spreadsheet may save below its table
MAX_LINE_LENGTH = 20_000  # and it may save 16,384 empty columns beside it
HEADER_ROWS = 20  # a title and notes may stand above the header

_DELIMITERS = ",;\t|"
_END = "\ud800"  # is in no text, so a cell that ends with it has swallowed the end of the file
_HEADINGS = {
    "name": "name|names|fullname|skater|skaters|skatername|athlete|athletes|athletename|nom|naam|이름|성명",
    "first": "firstname|first|givenname|forename|prénom|prenom|vorname|voornaam",
    "last": "lastname|last|surname|familyname|nomdefamille|nachname|achternaam",
    "group": "group|traininggroup|squad|groupe|gruppe|groep|그룹",
    "target": "target|targets|targetpace|targetlap|targetlaps|targettime|targetlaptime|targetlaptimes",
}
_SECONDS = re.compile(r"(?:0+:)*(\d+(?:[.,]\d*)?(?:e[+-]?\d\d?)?) ?(?:s|secs?|seconds)?", re.IGNORECASE)
_FOOT = re.compile(r"(grand )?total\b[\W\d]*|[-=_`*]{3,}", re.IGNORECASE)
_NOTHING = {"", "-", "\u2013", "\u2014", "n/a", "#n/a", "na", "null"}

# What Excel's plain CSV is in depends on the computer's language, and a list of names is too short to tell it from.
CodePage = Literal["cp1250", "cp1251", "cp1252", "cp1254", "cp1257", "cp932", "cp936", "cp949", "cp950"]
Row = tuple[int, list[str]]  # the line's number, and its cells


@dataclass(frozen=True)
class Listed:
    """One athlete of a file."""

    name: str
    group: str | None = None
    target_s: float | None = None


def read_roster(content: bytes, code_page: CodePage | None = None) -> list[Listed]:
    """Each athlete once, in the file's order. Columns that are not ours, such as dates of birth, are not kept."""
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UserError("That is a workbook; save it as CSV UTF-8, and import that.")
    try:
        columns, rows = _table(_trimmed(content.decode(code_page or json.detect_encoding(content))))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"Line {line} is not {code_page or 'UTF-8'} text; save the file as CSV UTF-8.") from error
    found: dict[str, tuple[Row, Listed]] = {}
    for line, cells in rows:
        if (listed := _listed(line, cells, columns)) is None:
            continue
        (first_line, first_cells), _ = found.setdefault(same_key(listed.name), ((line, cells), listed))
        if list(map(same_key, cells)) != list(map(same_key, first_cells)):
            raise UserError(f"Lines {first_line} and {line} are both {listed.name}; add an initial to tell two apart.")
        if len(found) > MAX_ATHLETES:
            raise UserError(f"The file has over {MAX_ATHLETES} names, which is more than the roster holds.")
    if not found:
        raise UserError("The file has no names in it.")
    return [listed for _, listed in found.values()]


def _trimmed(text: str) -> str:
    lines = text.splitlines(keepends=True)
    while lines and not lines[-1].strip(_DELIMITERS + whitespace):
        lines.pop()
    if len(lines) > MAX_LINES:
        raise UserError(f"The file has over {MAX_LINES:,} lines, which is more than any roster.")
    if long := next((number for number, line in enumerate(lines, 1) if len(line) > MAX_LINE_LENGTH), None):
        raise UserError(f"Line {long} is over {MAX_LINE_LENGTH:,} characters long, which is no row of a roster.")
    return "".join(lines)


def _table(text: str) -> tuple[dict[str, int], Iterator[Row]]:
    """Where our columns are, and the rows below the header. A plain list of names needs no header."""
    headers = []
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter)
        top = [row for _, row in zip(range(HEADER_ROWS), rows, strict=False)]
        headers += [(len(found), -line, delimiter, cells) for line, cells in top if (found := _columns(cells))]
    if headers:  # the one that names the most, since a title may be "Skaters"
        _, above, delimiter, header = max(headers, key=lambda one: (one[0], len(one[3]), one[1]))
        _check_header(header)
        return _columns(header), _below(_rows(text, delimiter), -above, header)
    for delimiter in _DELIMITERS:
        if wide := next((line for line, cells in _rows(text, delimiter) if len(cells) > 1), None):
            raise UserError(f"Line {wide} has several columns; head the one with the names 'Name' in a row above.")
    return {"name": 0}, _rows(text, next((one for one in _DELIMITERS if one in text), ","))


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """Those that are not empty, without empty cells at their end."""
    reader = csv.reader(io.StringIO(f"{text}\n{_END}", newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if row and row[-1].endswith(_END):
                if row != [_END]:
                    raise UserError(f"Line {line} opens a quote that is never closed.")
                return
            cells = [plain(cell) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"Line {line} of the file cannot be read as CSV: {error}.") from error


def _below(rows: Iterator[Row], header_line: int, header: Sequence[str]) -> Iterator[Row]:
    """Leaves out the header, also where it is repeated."""
    for line, cells in rows:
        if line > header_line and cells != header:
            if len(cells) > len(header):
                raise UserError(f"Line {line} has more cells than the header; put a name with a comma in quotes.")
            yield line, cells


def _kind(heading: str) -> str | None:
    letters = re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", heading.casefold())
    return next((kind for kind, words in _HEADINGS.items() if letters in words.split("|")), None)


def _columns(cells: Sequence[str]) -> dict[str, int]:
    """Empty unless the cells are a header with names under it."""
    columns = {kind: index for index, cell in enumerate(cells) if len(cell) < MAX_NAME_LENGTH and (kind := _kind(cell))}
    return columns if columns.keys() & {"name", "first", "last"} else {}


def _check_header(header: Sequence[str]) -> None:
    seen: dict[str, str] = {}
    for heading in header:
        if (kind := _kind(heading[:MAX_NAME_LENGTH])) in seen:
            raise UserError(f"The columns '{seen[kind]}' and '{heading}' mean the same; rename or remove one.")
        if kind:
            seen[kind] = heading


def _listed(line: int, cells: Sequence[str], columns: dict[str, int]) -> Listed | None:
    """None for a row with nothing in our columns, and for a sum or a rule under the table."""
    cell = dict.fromkeys(_HEADINGS, "") | {kind: cells[at] for kind, at in columns.items() if at < len(cells)}
    group, target = ("" if cell[kind].casefold() in _NOTHING else cell[kind] for kind in ("group", "target"))
    name = _full_name(cell["name"], cell["first"], cell["last"])
    if _FOOT.fullmatch(name) or not (name or group or target):
        return None
    if not name:
        raise UserError(f"Line {line} has no name.")
    try:
        return Listed(
            tidy(name, "name", MAX_NAME_LENGTH),
            tidy(group, "group", MAX_GROUP_LENGTH) if group else None,
            _target_s(target) if target else None,
        )
    except ValueError as error:
        raise UserError(f"Line {line}: {str(error)[0].lower()}{str(error)[1:]}.") from error


def _full_name(name: str, first: str, last: str) -> str:
    """Beside one part of a name, as in Nom and Prénom, a column `Name` is the other, unless it holds that part."""
    if name and ((first and last) or set(f"{first} {last}".split()) <= set(name.replace(",", " ").split())):
        return name
    return f"{first or name} {last or name}" if name else f"{first} {last}".strip()


def _target_s(text: str) -> float:
    match = _SECONDS.fullmatch(unicodedata.normalize("NFKC", text[:MAX_NAME_LENGTH]))
    seconds = float(match[1].replace(",", ".")) if match else 0.0
    if not TARGET_RANGE_S[0] <= seconds <= TARGET_RANGE_S[1]:
        raise ValueError(
            f"A target is a lap time of {TARGET_RANGE_S[0]:g} to {TARGET_RANGE_S[1]:g} seconds, not '{text[:20]}'"
        )
    return seconds
