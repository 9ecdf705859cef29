"""Tables of points: toolpaths, deviations, height tables and clouds."""

import math
from array import array
from collections.abc import Sequence
from itertools import islice

import numpy as np

from isfbench import limits
from isfbench.errors import ReadError, examples
from isfbench.files import PathLike
from isfbench.readers.cells import Cell, Row, Sheet, as_text, decimal_marks, is_blank, is_number, to_number
from isfbench.readers.delimited import HEAD_ROWS
from isfbench.readers.headers import (
    COMMENT_SIGNS,
    Column,
    ColumnMapping,
    find_columns,
    recognised,
    with_units,
)
from isfbench.readers.opening import checked, refusal
from isfbench.readers.sheets import read_sheets
from isfbench.schema.source import MM_PER_UNIT

XYZ = ("x", "y", "z")


def read_numbers(
    path: PathLike, names: Sequence[str], mapping: ColumnMapping | None = None, *, unit: str | None = None
) -> np.ndarray:
    """The columns `names` (out of x, y, z, deviation) in mm: (n, len(names)), with NaN for blanks.

    `mapping` gives, for any of `names`, the lab's header or a position counted from 1. `unit` is that of
    columns whose header states none.
    """
    path = checked(path)
    tables, faults = {}, []
    for sheet in read_sheets(path, lambda rows: sum(is_number(cell) for _, cells in rows for cell in cells)):
        try:
            tables[sheet.name] = _Table(sheet, names, mapping or {})
        except ReadError as fault:
            faults.append((sum(1 for _ in islice(sheet.rows(), HEAD_ROWS)), fault))
    if len(tables) > 1:
        places = examples([name.removeprefix(f"{path}, ") for name in tables])
        raise refusal(path, f"holds several tables of points ({places}); save the right one on its own")
    if not tables:
        raise max(faults, key=lambda fault: fault[0])[1] if faults else refusal(path, "the file is empty")
    return next(iter(tables.values())).read(unit)


def _is_comment(cells: list[Cell]) -> bool:
    return isinstance(cells[0], str) and cells[0].startswith(COMMENT_SIGNS) and not is_blank(cells[0])


class _Table:
    """Where the numbers stand in a sheet, going by its first rows."""

    def __init__(self, sheet: Sheet, names: Sequence[str], mapping: ColumnMapping) -> None:
        self.sheet, self.names = sheet, names
        head = list(islice(sheet.rows(), HEAD_ROWS))
        start, self.header_row, self.header = self._find_header(head, mapping)
        body = [row for row in head[start:] if not _is_comment(row[1])]
        self.first = head[start][0]
        self.width = len(self.header) or max(len(cells) for _, cells in body[:5])
        headers = self.header or [""] * self.width
        found = find_columns(sheet.name, self.header_row, headers, names, mapping)
        if not self.header and not found:
            found = self._by_position(body)
        if missing := [name for name in names if name not in found]:
            have = (
                f"among {examples(list(map(as_text, self.header)), 12)}" if self.header else "and no header"
            )
            cure = f"give its header or position under `columns` in source.yaml, as in {missing[0]}: 2"
            raise refusal(sheet.name, f"no column for {', '.join(missing)} {have}; {cure}", self.header_row)
        self.columns = [found[name] for name in names]
        used = (cells[column.at] for _, cells in body for column in self.columns if column.at < len(cells))
        self.marks = decimal_marks(used, sheet.separator)

    def _find_header(self, head: list[Row], mapping: ColumnMapping) -> tuple[int, int | None, list[Cell]]:
        """The index in `head` of the first row of numbers; the header's row number and cells, if any."""

        def holds_numbers(cells: list[Cell]) -> bool:
            count = sum(is_number(cell) or as_text(cell).lower() == "nan" for cell in cells)
            return count >= min(2, len(self.names)) and not _is_comment(cells)

        numeric = [at for at, (_, cells) in enumerate(head) if holds_numbers(cells)]
        if not numeric:
            raise refusal(self.sheet.name, f"holds no rows of numbers for {', '.join(self.names)}")
        above = {
            at: self._as_header(head[at][1], len(head[numeric[-1]][1]))
            for at in range(numeric[-1])
            if at not in numeric
        }
        scores = {at: recognised(cells, self.names, mapping) for at, cells in above.items()}
        # A title may name one column by chance, and a block of settings above the header may hold numbers.
        named = [at for at in above if scores[at] >= (1 if at < numeric[0] else max(2, len(self.names)))]
        wide = [at for at in above if at < numeric[0] and len(above[at]) >= len(head[numeric[0]][1])]
        early = [at for at in named if at < numeric[0] and (at in wide or scores[at] > 1)]
        late = [at for at in named if at > numeric[0] and any(not is_number(c) for c in head[numeric[0]][1])]
        unknown = [at for at in wide[-1:] if self.sheet.separator != " " and not _is_comment(head[at][1])]
        if not (choices := early or late[:1] or unknown):
            return numeric[0], None, []
        at = max(reversed(choices), key=scores.__getitem__)
        header = with_units(above[at], above.get(at + 1, [])) or above[at]
        return next(start for start in numeric if start > at), head[at][0] or None, header

    def _as_header(self, cells: list[Cell], width: int) -> list[Cell]:
        if cells[0] in COMMENT_SIGNS and (self.sheet.separator == " " or len(cells) > width):
            cells = cells[1:]
        if self.sheet.separator != " ":
            return cells
        joined: list[Cell] = []
        for cell in map(as_text, cells):
            if joined and cell.startswith(("[", "(")) and not as_text(cells[0]).startswith(("[", "(")):
                joined[-1] = f"{joined[-1]} {cell}"
            else:
                joined.append(cell)
        return joined

    def _by_position(self, body: list[Row]) -> dict[str, Column]:
        """Without a header, further columns must show what they are: a counter in front, or normals behind."""
        count = len(self.names)
        marks = decimal_marks((cell for _, cells in body for cell in cells), self.sheet.separator)
        offset = min(at for _, cells in body for at, cell in enumerate(cells) if cell != "")
        if self.width - offset > count:
            full = [(number, cells) for number, cells in body if len(cells) == self.width]
            values = np.array(
                [
                    [self._number(cell, marks, number, at + 1) for at, cell in enumerate(cells)]
                    for number, cells in full
                ]
            )[:, offset:]
            spare = values.shape[1] - count
            if (
                spare == 1
                and len(values) > 2
                and np.array_equal(values[:, 0], np.arange(len(values)) + (values[0, 0] == 1))
            ):
                offset += 1
            elif not (count == spare == 3 and (_are_normals(values[:, 3:]) or _are_colours(values))):
                return {}
        if self.width - offset < count:
            raise refusal(
                self.sheet.name,
                f"has {self.width - offset} columns, but {', '.join(self.names)} need {count}",
                self.first,
            )
        return {name: Column(offset + at, "") for at, name in enumerate(self.names)}

    def _number(self, cell: Cell, marks: str, row: int, column: object) -> float:
        try:
            value = to_number(cell, marks)
        except ValueError as doubt:
            raise refusal(self.sheet.name, str(doubt), row, column) from None
        if value is None or math.isinf(value):
            cause = f"{cell!r:.60} is not a finite number; correct it, or leave the cell empty"
            raise refusal(self.sheet.name, cause, row, column)
        return value

    def read(self, unit: str | None) -> np.ndarray:
        factors = self._factors(unit)
        values = self.sheet.block(self.first, [column.at for column in self.columns], self.width, self.marks)
        if values is None or np.isinf(values).any():
            values = self._row_by_row()
        if len(self.names) > 1 and np.isnan(values[:, 0]).any():
            values = values[~np.isnan(values).all(axis=1)]
        limits.POINTS.check(len(values), self.sheet.name)
        return values * factors if set(factors) != {1} else values

    def _factors(self, unit: str | None) -> list[float]:
        """A column that states no unit takes the declared one, else the one that the others agree on."""
        stated = {
            column.factor
            for name, column in zip(self.names, self.columns, strict=True)
            if column.factor and name in XYZ
        }
        if unit and stated - {MM_PER_UNIT[unit]}:
            cause = (
                f"the header states another unit than `units` in source.yaml ({unit}); correct one of them"
            )
            raise refusal(self.sheet.name, cause, self.header_row)
        bare = [column for column in self.columns if not column.factor]
        if bare and not unit and stated - {1}:
            cause = "states no unit, while other columns are not in mm; add its unit to the header"
            raise refusal(self.sheet.name, cause, self.header_row, bare[0].header)
        return [column.factor or MM_PER_UNIT[unit or "mm"] for column in self.columns]

    def _row_by_row(self) -> np.ndarray:
        needed = max((c.at + 1 for n, c in zip(self.names, self.columns, strict=True) if n in XYZ), default=0)
        values, note = array("d"), None
        for number, cells in self.sheet.rows():
            if number < self.first or _is_comment(cells):
                continue
            if not any(is_number(cell) or (cell != "" and is_blank(cell)) for cell in cells):
                # Words may close a table, and its header may repeat.
                if (recognised(cells, self.names, {}) < 2 and with_units(self.header, cells) is None) or (
                    self.header and self._as_header(cells, self.width) != self.header
                ):
                    note = note or (number, cells)
                continue
            if note:
                cause = f"text among the numbers ({as_text(note[1][0])!r:.60}); remove the row, or start it with #"
                raise refusal(self.sheet.name, cause, note[0])
            if len(cells) > self.width and not _is_comment(cells[self.width :]):
                cause = (
                    f"has {len(cells)} cells, but the table has {self.width} columns; check its separators"
                )
                raise refusal(self.sheet.name, cause, number)
            if len(cells) < needed - 1:
                raise refusal(
                    self.sheet.name,
                    f"has only {len(cells)} of {self.width} cells; complete or remove it",
                    number,
                )
            values.extend(
                self._number(cells[c.at], self.marks, number, c.header or c.at + 1)
                if c.at < len(cells)
                else math.nan
                for c in self.columns
            )
        return np.array(values).reshape(-1, len(self.names))


def _are_normals(values: np.ndarray) -> bool:
    return bool(np.allclose(np.hypot.reduce(values, axis=1), 1, atol=0.02))


def _are_colours(values: np.ndarray) -> bool:
    return bool(np.isin(values[:, 3:], np.arange(256)).all() and (values[:, :3] % 1).any(axis=0).sum() >= 2)
