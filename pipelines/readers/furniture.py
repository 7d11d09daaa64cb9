"""What surrounds a web page's content: navigation, banners, sidebars, footers and scripts."""

import re

from lxml.html import HtmlElement

NEVER_TEXT = ("script", "style", "template", "noscript", "svg", "iframe", "object", "canvas", "select", "rt")

_TAGS = {"nav", "footer", "aside", "dialog", "menu"}
_ROLES = {"navigation", "banner", "contentinfo", "complementary", "search", "dialog", "menu", "menubar"}
_NAMES = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|top|global|left|right)[-_]?)?"
    r"(?:nav|navbar|navigation|menu|breadcrumbs?|sidebar|footer|topbar|pagination|toc|share|sr-only"
    r"|skip[-_]?link|visually-hidden|cookies?[-_](?:banner|consent|notice|bar)|headerlink|hash-link)(?:\s|$)",
    re.IGNORECASE,
)
_HIDDEN_STYLE = re.compile(r"display:\s*none|visibility:\s*hidden", re.IGNORECASE)
# Hidden until clicked, as the answers of most FAQ pages are.
_PANEL = re.compile(r"accordion|collaps|answer|faq|panel|tab|toggle|content|region", re.IGNORECASE)


def remove_furniture(body: HtmlElement) -> None:
    main = body.xpath(".//main | .//*[@role='main']")
    holds_main = {ancestor for element in main for ancestor in (element, *element.iterancestors())}
    panels = set(body.xpath(".//@aria-controls"))
    half = len(body.text_content()) / 2
    pending = list(body)
    while pending:
        element = pending.pop()
        if element in holds_main:
            pending += element
        elif _is_marked(element) or (
            # A name such as "sidebar" is sometimes given to the wrapper of the whole page.
            _seems_furniture(element, panels) and len(element.text_content()) < half
        ):
            element.drop_tree()
        else:
            pending += element


def _is_marked(element: HtmlElement) -> bool:
    if element.tag in ("aside", "footer") and _within_content(element):
        return False  # a note or a byline of the article itself
    return element.tag in _TAGS or element.get("role") in _ROLES


def _seems_furniture(element: HtmlElement, panels: set[str]) -> bool:
    if element.tag == "header" or element.get("id") == "header":
        return not _within_content(element) and (
            element.find(".//a") is not None or not element.xpath(".//h1")
        )
    if element.tag == "a" and element.get("href", "").startswith("#"):
        return bool(
            element.text_content()
            .strip()
            .lower()
            .startswith(("skip to", "back to top", "跳转到", "返回顶部"))
        )
    if element.tag == "button":
        return not element.text_content().strip().endswith(("?", "？")) and not _opens_panel(element)
    if element.tag in ("ul", "div") and _is_link_bar(element):
        return True
    if not element.attrib:
        return False
    if _NAMES.search(f"{element.get('class', '')} {element.get('id', '')}"):
        return element.tag != "table" and not (element.get("id") == "menu" and element.find(".//a") is None)
    hidden = "hidden" in element.attrib or _HIDDEN_STYLE.search(element.get("style", ""))
    return bool(hidden) and element.get("id") not in panels and not _opens_panel(element)


def _is_link_bar(element: HtmlElement) -> bool:
    """Three or more short links within the site, and nothing else."""
    if not 3 <= len(element) <= 30 or any(child.tag not in ("a", "li") for child in element):
        return False
    links = element.findall(".//a[@href]")
    labels = ["".join(link.text_content().split()) for link in links]
    rest = len(re.sub(r"[\s|>/·»]", "", element.text_content())) - sum(map(len, labels))
    local = not any(link.get("href", "").startswith("http") for link in links)
    short = max(map(len, labels), default=0) <= 20
    return len(links) >= 3 and rest <= 0 and short and local and not _within_content(element)


def _opens_panel(element: HtmlElement) -> bool:
    parent = element.getparent()
    around = [element] if parent is None else [element, parent]
    names = " ".join(part.get(name, "") for part in around for name in ("class", "id", "role"))
    in_heading = parent is not None and parent.tag in ("h2", "h3", "h4", "h5", "h6", "dt")
    return (
        in_heading or element.tag == "dd" or "aria-controls" in element.attrib or bool(_PANEL.search(names))
    )


def _within_content(element: HtmlElement) -> bool:
    return next(element.iterancestors("article", "main", "section", "blockquote"), None) is not None
