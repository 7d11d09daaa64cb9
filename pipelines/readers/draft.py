"""An entry as read from a file, before it has an id."""

from typing import Literal, NamedTuple

PATH_SEPARATOR = " › "


class Draft(NamedTuple):
    kind: Literal["faq", "passage"]
    title: str
    text: str
    location: str = ""
    similar_questions: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    own_id: str = ""  # from the sheet's id column
    enabled: bool | None = None  # None when the file does not say
    headings: tuple[str, ...] = ()  # those that begin at this entry

    def everything(self) -> str:
        """All that was read for this entry, in the order of the file."""
        question = (self.title, *self.similar_questions) if self.kind == "faq" else ()
        return "\n".join(filter(None, (*self.headings, *question, self.text, ", ".join(self.tags))))
