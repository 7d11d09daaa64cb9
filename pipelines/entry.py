"""The unit of knowledge."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """A question with its answer (`faq`), or a piece of a document (`passage`).

    An FAQ's title is its question. A passage's title is its heading path.
    """

    id: str
    title: str
    text: str
    kind: Literal["faq", "passage"] = "faq"
    similar_questions: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    source: str = ""  # the document's name
    location: str = ""  # page, sheet or row within it
