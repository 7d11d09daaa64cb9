"""What a Word paragraph's style and numbering make of it: a heading, a list item or neither."""

import re
from typing import NamedTuple

from pipelines.readers.office import Element, Package, attribute

_HEADING = re.compile(r"(?i)(?:heading|标题|標題) ?(\d)").fullmatch
_CHINESE_DIGITS = "〇一二三四五六七八九"
_ROMAN = [(100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")]


class Look(NamedTuple):
    heading: int = 0  # its level, from 1 for the document's title
    list_id: str = ""
    list_level: int = 0
    is_contents: bool = False  # a line of the table of contents


def setting(parent: Element | None, name: str) -> str:
    return "" if parent is None else attribute(parent.find(f"{{*}}{name}"), "val")


class Styles:
    def __init__(self, package: Package) -> None:
        root = package.root(package.related(package.main, "styles"))
        self._styles = {attribute(style, "styleId"): style for style in root.iterfind("{*}style")}
        self._looks: dict[str, Look] = {}

    def look(self, properties: Element | None) -> Look:
        return _overlaid(self._of_style(setting(properties, "pStyle")), properties)

    def _of_style(self, style_id: str) -> Look:
        if style_id not in self._looks:
            self._looks[style_id] = Look()  # styles may be based on each other in a ring
            style = self._styles.get(style_id)
            name = (setting(style, "name") or style_id).lower()
            look = self._of_style(setting(style, "basedOn"))
            if named := _HEADING(name):
                look = look._replace(heading=int(named[1]) + 1)
            elif name in ("title", "subtitle") or name.startswith("toc"):
                look = Look(heading=int(name == "title"), is_contents=name.startswith("toc"))
            self._looks[style_id] = _overlaid(look, None if style is None else style.find("{*}pPr"))
        return self._looks[style_id]


def _overlaid(look: Look, properties: Element | None) -> Look:
    if level := setting(properties, "outlineLvl"):
        look = look._replace(heading=int(level) + 2 if int(level) < 9 else 0)
    if properties is not None and (numbering := properties.find("{*}numPr")) is not None:
        list_id = setting(numbering, "numId") or look.list_id
        look = look._replace(list_id=list_id, list_level=min(int(setting(numbering, "ilvl") or 0), 8))
    return look


class Numbering:
    """Counts list items as Word does, since the text refers to "clause 4.2" and the file holds no 4.2."""

    def __init__(self, package: Package) -> None:
        root = package.root(package.related(package.main, "numbering"))
        self._levels = {
            (attribute(kind, "abstractNumId"), int(attribute(level, "ilvl") or 0)): level
            for kind in root.iterfind("{*}abstractNum")
            for level in kind.iterfind("{*}lvl")
        }
        self._lists = {attribute(item, "numId"): item for item in root.iterfind("{*}num")}
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[str] = set()

    def next_label(self, look: Look) -> str:
        """Empty for a paragraph that is in no list."""
        kind = setting(self._lists.get(look.list_id), "abstractNumId")
        if (level := self._levels.get((kind, look.list_level))) is None:
            return ""
        if setting(level, "numFmt") == "bullet":
            return "-"
        counts = self._counts.setdefault(kind, {})
        if look.list_id not in self._begun:
            self._begun.add(look.list_id)
            for override in self._lists[look.list_id].iterfind("{*}lvlOverride"):
                if start := setting(override, "startOverride"):
                    counts[int(attribute(override, "ilvl") or 0)] = int(start) - 1
        counts[look.list_level] = counts.get(look.list_level, int(setting(level, "start") or 1) - 1) + 1
        for deeper in range(look.list_level + 1, 9):
            counts.pop(deeper, None)

        def number(match: re.Match[str]) -> str:
            depth = int(match[1]) - 1
            return _spelled(counts.get(depth, 1), setting(self._levels.get((kind, depth)), "numFmt"))

        return re.sub(r"%(\d)", number, setting(level, "lvlText"))


def _spelled(number: int, form: str) -> str:
    if form.endswith("Letter") and 0 < number <= 26:
        return chr(number + (64 if form.startswith("upper") else 96))
    if form.endswith("Roman") and 0 < number < 400:
        text = ""
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            text += letters * count
        return text.upper() if form.startswith("upper") else text
    if "Counting" in form and 0 < number < 100:
        tens, ones = divmod(number, 10)
        return _CHINESE_DIGITS[tens] * (tens > 1) + "十" * (tens > 0) + _CHINESE_DIGITS[ones] * (ones > 0)
    return str(number)
