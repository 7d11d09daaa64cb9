"""Plain text, in which headings are only a matter of habit."""

import re
from collections.abc import Iterator

from pipelines.readers.blocks import Block, Heading, Paragraph
from pipelines.readers.delimited import delimited_blocks
from pipelines.readers.outline import typed_heading_level
from pipelines.readers.text import clean, decode, unwrap

_BLANK_LINE = re.compile(r"\n\s*\n")
_RULE = re.compile(r"[-=_*~]{3,}").fullmatch


def read_plain(data: bytes) -> Iterator[Block]:
    text = decode(data)
    if _is_table(text):  # Excel's "Unicode text"
        yield from delimited_blocks(text)
        return
    for paragraph in _BLANK_LINE.split(clean(text)):
        if _is_table(paragraph):
            yield from delimited_blocks(paragraph)
        else:
            yield from _paragraph([line.strip() for line in paragraph.split("\n")])


def _is_table(text: str) -> bool:
    lines = [line for line in text[:20_000].split("\n")[:50] if line.strip()]
    return len(lines) > 1 and sum("\t" in line.strip() for line in lines) >= 0.7 * len(lines)


def _paragraph(lines: list[str]) -> Iterator[Block]:
    body: list[str] = []
    for line, below in zip(lines, [*lines[1:], ""], strict=True):
        level = typed_heading_level(line, alone=len(lines) == 1)
        if line and not body and len(line) <= 80 and _RULE(below):
            level = 1 if below[0] == "=" else 2
        if level or _RULE(line):
            if body:
                yield Paragraph(unwrap("\n".join(body)))
                body = []
            if level and not _RULE(line):
                yield Heading(level, line.lstrip("# "))
        elif line:
            body.append(line)
    if body:
        yield Paragraph(unwrap("\n".join(body)))
