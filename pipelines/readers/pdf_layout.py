"""From runs of text to paragraphs and table rows. A PDF has neither, so places alone tell them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pipelines.readers.pdf_text import Run

_PAGE_NUMBER = re.compile(
    r"(?i)page\s*\d+(?:\s*(?:of|/)\s*\d+)?|第\s*\d+\s*[页頁](?:\W*共\s*\d+\s*[页頁])?|^\d+\s*(?:/|of)\s*\d+$"
)
_MOST_LINES_IN_A_CELL = 25

Cell = list[Run]  # lines, one under the other


@dataclass(slots=True)
class Band:
    """Cells side by side: a table's row, or with one cell a paragraph."""

    cells: list[Cell]
    page: int

    @property
    def extent(self) -> Run:
        return extent([run for cell in self.cells for run in cell])


def extent(runs: Sequence[Run]) -> Run:
    left, right = min(run.left for run in runs), max(run.right for run in runs)
    return Run("", left, right, min(run.top for run in runs), max(run.bottom for run in runs))


def without_furniture(pages: list[list[Run]]) -> list[list[Run]]:
    """Drop page numbers, and the lines that stand apart at the same edge of most pages."""
    edges = [
        [(_mark(line, number), line) for line in _edge_lines(runs)] for number, runs in enumerate(pages, 1)
    ]
    counts = Counter(mark for lines in edges for mark in {mark for mark, _ in lines})
    often = max(2, 0.4 * len(pages))
    kept = []
    for runs, lines in zip(pages, edges, strict=True):
        dropped = {id(run) for mark, line in lines if not mark[0] or counts[mark] >= often for run in line}
        kept.append([run for run in runs if id(run) not in dropped])
    return kept


def _edge_lines(runs: list[Run]) -> Iterator[list[Run]]:
    """The one or two outermost lines at the top and at the foot, if a gap parts them from the rest."""
    lines: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.top):
        if lines and lines[-1][0].is_level_with(run):
            lines[-1].append(run)
        else:
            lines.append([run])
    if len(lines) == 1:
        yield lines[0]
    for edge in (lines[:3], lines[:-4:-1]):
        for count, (outer, inner) in enumerate(pairwise(edge), 1):
            is_row = len(outer) > 1 and len(outer) == len(inner) and outer[0].size >= inner[0].size
            gap = max(inner[0].top - outer[0].bottom, outer[0].top - inner[0].bottom)
            if gap > 0.6 * outer[0].height and not is_row:
                yield from edge[:count]
                break


def _mark(line: list[Run], page: int) -> tuple[str, int, float]:
    """What a running header shares with those of other pages. A mere page number has no text."""
    texts = (re.sub(rf"^\W*{page}\W*$|[|·—–-] *{page}$", "", _PAGE_NUMBER.sub("", run.text)) for run in line)
    text = "".join(texts).strip(" -–—|·")
    return "#" if text.isdigit() and len(line) == 1 else text, round(line[0].top / 4), line[0].size


def bands_of(runs: list[Run], page: int) -> list[Band]:
    bands: list[Band] = []
    spacing = _line_spacing(runs)
    for run in runs:
        cells = bands[-1].cells if bands else []
        if cells and _is_beside(cells, run):
            cells.append([run])
        elif cells and _is_next_line(cells, run, spacing):
            cells[-1].append(run)
        else:
            bands.append(Band([[run]], page))
    parted: list[Band] = []
    for band in bands:
        parted += _parted(band, opens_table=not parted or len(parted[-1].cells) == 1)
    return parted


def _line_spacing(runs: list[Run]) -> float:
    """The usual step from line to line, in heights of a line."""
    steps = [
        (below.top - above.top) / above.height
        for above, below in pairwise(runs)
        if above.height > 0 and below.top > above.top and above.overlap(below) > 10 * above.height
    ]
    return min(sorted(steps)[len(steps) // 3], 2.4) if steps else 1.4


def _is_beside(cells: list[Cell], run: Run) -> bool:
    last = cells[-1][-_MOST_LINES_IN_A_CELL:]
    if run.left < last[-1].right:
        return False
    near = extent([*last, *(line for cell in cells[-8:-1] for line in cell[-_MOST_LINES_IN_A_CELL:])])
    # Beside a centred or bottom-aligned cell, a taller one begins higher up.
    reach = 3 * run.height if len(cells) > 1 or len(last) < 4 else 0
    return run.top < near.bottom - 0.3 * run.height and run.bottom > near.top - reach


def _is_next_line(cells: list[Cell], run: Run, spacing: float) -> bool:
    above = cells[-1][-1]
    if len(cells) > 1 and run.left < cells[-2][-1].right:
        return False
    is_close = 0 < run.top - above.top <= max(1.2 * spacing, 1.35) * above.height
    return (
        is_close
        and above.overlap(run) > 0
        and abs(above.size - run.size) < 0.6
        and above.is_bold == run.is_bold
    )


def _parted(band: Band, *, opens_table: bool) -> list[Band]:
    """Take apart what only seemed one row: columns of text, and the lines just above a table."""
    if len(band.cells) == 1:
        return [band]
    if any(len(cell) > _MOST_LINES_IN_A_CELL for cell in band.cells[1:]):
        return [Band([cell], band.page) for cell in band.cells]
    first, *others = band.cells
    rest = extent([run for cell in others for run in cell])
    overhang = (rest.top - first[0].top) - (first[-1].bottom - rest.bottom)
    above = [run for run in first[:-1] if run.bottom < rest.top + 0.3 * run.height]
    is_prose = any(run.right > rest.left for run in above)
    if above and (is_prose or (opens_table and overhang > 0.5 * first[0].height)):
        return [Band([above], band.page), Band([first[len(above) :], *others], band.page)]
    return [band]


def in_columns(bands: Sequence[Band]) -> list[list[Cell]]:
    """A table's rows with a cell, which may be empty, for every column."""
    width = max(len(band.cells) for band in bands)
    full = [band.cells for band in bands if len(band.cells) == width]
    columns = [extent([run for cell in cells for run in cell]) for cells in zip(*full, strict=True)]
    for band in bands:
        for box in map(extent, band.cells if 1 < len(band.cells) < width else ()):
            if all(box.overlap(column) < -box.height for column in columns):
                columns.append(box)
    columns.sort(key=lambda column: column.left)
    rows = []
    for band in bands:
        row: list[Cell] = [[] for _ in columns]
        for position, cell in enumerate(band.cells):
            if len(band.cells) < len(columns):
                overlaps = list(map(extent(cell).overlap, columns))
                position = overlaps.index(max(overlaps))
            row[position] += cell
        rows.append(row)
    return rows


def lines_up(band: Band, first: Band) -> bool:
    """Whether a row's cells stand under those of a table's first row."""
    heads = list(map(extent, first.cells))
    under = [[cell.overlap(head) > 0 for head in heads] for cell in map(extent, band.cells)]
    return len(band.cells) <= len(heads) and all(sum(row) == 1 for row in under)
