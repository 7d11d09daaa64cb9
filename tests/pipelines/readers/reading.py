import pytest

from pipelines.readers.blocks import Note, UnreadableError
from pipelines.readers.chunks import Chunking
from pipelines.readers.reading import read_drafts


def _items(name, content, **chunking):
    data = content.encode() if isinstance(content, str) else content
    return list(read_drafts(name, data, Chunking(**chunking)))


def drafts(name, content, **chunking):
    return [item for item in _items(name, content, **chunking) if not isinstance(item, Note)]


def texts(name, content):
    return [draft.text for draft in drafts(name, content)]


def pairs(name, content):
    return [(draft.title, draft.text) for draft in drafts(name, content)]


def notes(name, content):
    return " ".join(item.text for item in _items(name, content) if isinstance(item, Note))


def refusal(name, content):
    with pytest.raises(UnreadableError) as refused:
        _items(name, content)
    return str(refused.value)
