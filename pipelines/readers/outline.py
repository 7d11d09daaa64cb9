"""Headings that the author typed rather than styled."""

import re

_NUMERAL = "[一二三四五六七八九十百零〇]+"
_MAX_LENGTH = 60
# In the order of their usual nesting. The last two also number list items, so they must stand alone.
_MARKED = [
    re.compile(rf"第(?:{_NUMERAL}|\d+)(?:章|部分|篇)"),
    re.compile(rf"第(?:{_NUMERAL}|\d+)[节節]|{_NUMERAL}、|【[^】]+】$"),
    re.compile(rf"第(?:{_NUMERAL}|\d+)[条條]|[（(]{_NUMERAL}[）)]"),
]
_NUMBERED = re.compile(r"\d{1,2}((?:\.\d{1,2})*)[.、]? ?[^\W\d]")
_HASHES = re.compile(r"(#{1,6}) \S")
_SENTENCE = re.compile(r"[，。；！,;!]|[:：].|\.$|^(?:Q|A|问|答)\d*[:：]")
_FIRST_LEVEL = 20  # below any styled heading


def could_be_heading(line: str) -> bool:
    return 0 < len(line) <= _MAX_LENGTH and "\n" not in line and not _SENTENCE.search(line)


def typed_heading_level(line: str, *, alone: bool = False) -> int:
    """0 for a line that is no heading. `alone`: it is set off, by empty lines or by bold type."""
    if hashes := _HASHES.match(line):
        return len(hashes[1])
    if not could_be_heading(line):
        return 0
    for depth, pattern in enumerate(_MARKED):
        if pattern.match(line):
            return _FIRST_LEVEL + depth
    if not alone or not any(map(str.isalpha, line)):
        return 0
    numbered = _NUMBERED.match(line)
    return _FIRST_LEVEL + len(_MARKED) + (numbered[1].count(".") if numbered else 0)
