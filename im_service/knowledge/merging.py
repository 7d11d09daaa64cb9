"""Laying a file's entries over those of its last import. Ids and the staff's additions carry over."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from im_service.knowledge.rows import EntryRow
from pipelines.index.units import content_key
from pipelines.readers.draft import Draft

NO_ID = 0


@dataclass
class Merge:
    rows: list[EntryRow] = field(default_factory=list)  # new ones have NO_ID
    added: list[str] = field(default_factory=list)  # titles
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


def merge(before: Sequence[EntryRow], drafts: Sequence[Draft], now: int) -> Merge:
    partners = _pair(before, drafts)
    kept = {row.id for row in partners.values()}
    result = Merge(removed=[row.title for row in before if row.id not in kept])
    taken = {
        (_name(drafts[position].own_id, drafts[position].title), row.occurrence)
        for position, row in partners.items()
        if _name(row.own_id, row.file_title) == _name(drafts[position].own_id, drafts[position].title)
    }
    next_free: dict[str, int] = {}
    for position, draft in enumerate(drafts):
        old, name = partners.get(position), _name(draft.own_id, draft.title)
        if old and _name(old.own_id, old.file_title) == name:
            occurrence = old.occurrence
        else:
            occurrence = next_free.get(name, 0)
            while (name, occurrence) in taken:
                occurrence += 1
            next_free[name] = occurrence + 1
        row = new_row(draft, now, position, occurrence)
        if old is None:
            result.added.append(row.title)
        else:
            row = _carry_over(old, row)
            if _content(row) != _content(old):
                result.changed.append(row.title)
                row = row._replace(updated_at=now)
        result.rows.append(row)
    return result


def new_row(draft: Draft, now: int, position: int = 0, occurrence: int = 0) -> EntryRow:
    return EntryRow(
        id=NO_ID,
        version=1,
        created_at=now,
        updated_at=now,
        content_key=content_key(draft.as_entry()),
        own_id=draft.own_id,
        file_title=draft.title,
        occurrence=occurrence,
        position=position,
        kind=draft.kind,
        location=draft.location,
        title=draft.title,
        text=draft.text,
        similar_questions=draft.similar_questions,
        tags=draft.tags,
        enabled=draft.enabled,
        sort=None,
        file_questions=draft.similar_questions,
        file_tags=draft.tags,
        file_enabled=draft.enabled,
    )


def _name(own_id: str, title: str) -> str:
    return f"id:{own_id}" if own_id else f"title:{title}"


# The passages of a section share a title, so equal text goes first: a paragraph that is added above a
# disabled one must not inherit its flag. The last rule serves a sheet that gains or loses its ids.
_RULES: list[Callable[[str, str, str], object]] = [
    lambda own_id, title, text: (_name(own_id, title), text),
    lambda own_id, title, text: _name(own_id, title),
    lambda own_id, title, text: (title, text),
]


def _pair(before: Sequence[EntryRow], drafts: Sequence[Draft]) -> dict[int, EntryRow]:
    """The old row of each draft, by the draft's position."""
    partners: dict[int, EntryRow] = {}
    for rule in _RULES:
        paired = {row.id for row in partners.values()}
        waiting: dict[object, list[EntryRow]] = defaultdict(list)
        for row in reversed(before):
            if row.id not in paired:
                waiting[rule(row.own_id, row.file_title, row.text)].append(row)
        for position, draft in enumerate(drafts if waiting else ()):
            if position not in partners and (
                rows := waiting.get(rule(draft.own_id, draft.title, draft.text))
            ):
                partners[position] = rows.pop()
    return partners


def _carry_over(old: EntryRow, new: EntryRow) -> EntryRow:
    row = new._replace(
        id=old.id,
        version=old.version,
        created_at=old.created_at,
        updated_at=old.updated_at,
        sort=old.sort,
        similar_questions=_three_way(old.file_questions, old.similar_questions, new.file_questions),
        tags=_three_way(old.file_tags, old.tags, new.file_tags),
        enabled=old.enabled if new.file_enabled == old.file_enabled else new.file_enabled,
    )
    if row.similar_questions != new.similar_questions:
        row = row._replace(content_key=content_key(row.as_entry()))
    return row if row == old else row._replace(version=old.version + 1)


def _three_way(imported: tuple[str, ...], edited: tuple[str, ...], now: tuple[str, ...]) -> tuple[str, ...]:
    if imported == now:
        return edited
    struck = set(imported) - set(edited)
    added = [item for item in edited if item not in imported]
    return tuple(item for item in dict.fromkeys([*now, *added]) if item not in struck)


def _content(row: EntryRow) -> tuple[object, ...]:
    return row.title, row.text, row.similar_questions, row.tags, row.enabled
