"""XML, read as the nested values that it stands for."""

import re
from collections.abc import Iterator

from lxml import etree

from pipelines.readers import limits
from pipelines.readers.blocks import Block, UnreadableError
from pipelines.readers.html import read_html
from pipelines.readers.text import decode, without_fence
from pipelines.readers.trees import Tree, tree_blocks

_DECLARATION = re.compile(r"\s*<\?xml[^>]*>")
_INDENT = re.compile(r"[ \t]*\n[ \t]*")
_PROSE = {"p", "br", "ul", "ol", "b", "i", "em", "strong", "div", "span"}


def read_xml(data: bytes) -> Iterator[Block]:
    text = without_fence(decode(data))
    if declaration := _DECLARATION.match(text):
        text = text[declaration.end() :]
    parser = etree.XMLParser(
        remove_comments=True,
        remove_pis=True,
        resolve_entities="internal",  # type: ignore[arg-type]
        huge_tree=True,
    )
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        if "depth" in str(error):
            raise limits.too_deep() from error
        raise UnreadableError(f"is not valid XML: {error.msg}. Mend that, or export it again.") from error
    if _name(root.tag) == "html":
        return read_html(data)
    if "schemas-microsoft-com:office" in root.tag or "schemas.microsoft.com/office" in root.tag:
        raise UnreadableError("is an Office 2003 XML file. Open it and save it as .xlsx or .docx.")
    return tree_blocks(_tree(root, 1))


def _tree(element: etree._Element, depth: int) -> Tree:
    limits.check_nesting(depth)
    fields: dict[str, Tree] = {
        _name(name): str(value) for name, value in element.items() if not str(name).startswith("{")
    }
    if _is_text(element):
        text = _text(element)
        if not fields or "name" in fields or "lang" in fields:
            return text if len(fields) < 2 and (text or not fields) else fields | {"text": text}
        is_short = len(text) <= 40 and len(fields) == 1 and "id" not in fields  # <price currency="USD">
        return (
            f"{text} ({', '.join(map(str, fields.values()))})"
            if text and is_short
            else fields | {"text": text}
        )
    children: dict[str, list[Tree]] = {}
    for child in element:
        children.setdefault(_label(child), []).append(_tree(child, depth + 1))
    for name, trees in children.items():
        trees = [fields[name], *trees] if name in fields else trees
        fields[name] = trees[0] if len(trees) == 1 else trees
    return fields


def _label(element: etree._Element) -> str:
    """<field name="price">9</field> is named by its attribute."""
    if len(element.attrib) == 1 and _is_text(element) and _text(element):
        if name := element.get("name"):
            return name
        if language := element.get("lang") or element.get("{http://www.w3.org/XML/1998/namespace}lang"):
            return f"{_name(element.tag)}_{language}"
    return _name(element.tag)


def _is_text(element: etree._Element) -> bool:
    if len(element) == 0 or (element.text or "").strip():
        return True
    return any((child.tail or "").strip() for child in element) or all(
        _name(c.tag) in _PROSE for c in element
    )


def _text(element: etree._Element) -> str:
    if len(element) and any(_name(child.tag) in _PROSE for child in element):
        markup = etree.tostring(element, encoding="unicode", with_tail=False)
        return f"<p></p>{markup[markup.index('>') + 1 : markup.rindex('<')]}"
    text = "".join(map(str, element.itertext())) if len(element) else element.text or ""
    return _INDENT.sub("\n", text).strip()


def _name(qualified: str | bytes) -> str:
    return str(qualified).rpartition("}")[2]
