"""An entry as read from a file, before it has an id."""

from typing import Literal, NamedTuple

from pipelines.entry import Entry

PATH_SEPARATOR = " › "


class Draft(NamedTuple):
    kind: Literal["faq", "passage"]
    title: str
    text: str
    location: str = ""
    similar_questions: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    own_id: str = ""  # from the sheet's id column
    enabled: bool = True

    def as_entry(self, entry_id: str = "", source: str = "") -> Entry:
        return Entry(
            id=entry_id,
            title=self.title,
            text=self.text,
            kind=self.kind,
            similar_questions=self.similar_questions,
            tags=self.tags,
            source=source,
            location=self.location,
        )
