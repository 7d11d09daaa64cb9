"""Markdown, read as the page that it renders to."""

import re
from collections.abc import Iterator

import cmarkgfm
from cmarkgfm.cmark import Options

from pipelines.readers.blocks import Block, Heading
from pipelines.readers.html import fragment_blocks
from pipelines.readers.text import clean, decode

_FRONT_MATTER = re.compile(r"---\n((?:[\w-]+:.*\n|[ -].*\n|\n)+?)---\n")
_TITLE = re.compile(r"^title: *[\"']?(.+?)[\"']?$", re.MULTILINE)
# Markdown would read 10*20*30cm as 102030cm, with the 20 in italics.
_TIMES = re.compile(r"(?<=[0-9A-Za-z米])\*(?=\d)")
_STAND_IN = "\U0010fffd"
# It leaves these as they are when Chinese punctuation touches the stars: **注意：**请…
_LEFTOVER_BOLD = re.compile(r"\*\*([^*\s<](?:[^*\n<]*[^*\s<])?)\*\*")
_HEADING_WITHOUT_SPACE = re.compile(r"^(#{1,6})(?=[\u3400-\u9fff][^#\n]*$)", re.MULTILINE)
# "<order number>" is a blank to fill in, which a browser would hide as an unknown tag.
_TAGS = """a abbr b big blockquote br caption center cite code col colgroup dd del details div dl dt em
    figcaption figure font footer h1 h2 h3 h4 h5 h6 header hr i iframe img input ins kbd li main mark nav ol p
    picture pre s script section small source span strike strong style sub summary sup svg path table tbody
    td tfoot th thead tr u ul video article aside button html head body"""
_NOT_A_TAG = re.compile(rf"<(?!/?(?:{'|'.join(_TAGS.split())})[\s/>]|!--)", re.IGNORECASE)
_OPTIONS = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_HARDBREAKS  # raw HTML is parsed, never shown


def read_markdown(data: bytes) -> Iterator[Block]:
    text = decode(data).replace("\0", "")
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        if title := _TITLE.search(front[1]):
            yield Heading(1, clean(title[1]))
    text = _HEADING_WITHOUT_SPACE.sub(r"\1 ", _TIMES.sub(_STAND_IN, text))
    page = cmarkgfm.markdown_to_html_with_extensions(text, options=_OPTIONS, extensions=["table"])
    page = _LEFTOVER_BOLD.sub(r"<b>\1</b>", _NOT_A_TAG.sub("&lt;", page))
    yield from fragment_blocks(page.replace(_STAND_IN, "*"))
