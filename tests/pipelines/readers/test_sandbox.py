import csv
import io
import zipfile

import pytest

from pipelines.readers import limits
from pipelines.readers.blocks import UnreadableError
from pipelines.readers.chunks import Chunking
from pipelines.readers.sandbox import Sandbox

REASONS = {
    "scanned.pdf": "no text layer.*OCR",
    "password.pdf": "password",
    "password.xlsx": "password",
    "legacy-doc-renamed.docx": r"save it as a real \.docx",
}


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        yield sandbox


def test_every_public_sample_is_read_or_refused_as_its_manifest_says(shared, sandbox):
    folder = shared / "formats"
    lines = (folder / "MANIFEST.tsv").read_text(encoding="utf-8").splitlines()
    rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    missing = []
    for row in rows:
        name, data = row["file"], (folder / row["file"]).read_bytes()
        if row["outcome"] == "refuse":
            with pytest.raises(UnreadableError, match=REASONS[name]):
                sandbox.drafts(name, data, Chunking())
            continue
        read = "".join(
            "".join((d.title + d.text).split()) for d in sandbox.drafts(name, data, Chunking()).items
        )
        missing += [(name, part) for part in row["expect"].split(" | ") if "".join(part.split()) not in read]
    assert rows
    assert missing == []


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.txt", b"", "is empty"),
        ("a.md", b" \n\n", "no text"),
        ("a.csv", b"question,answer\n", "no text"),
        ("a.txt", b"x" * (limits.MAX_FILE_BYTES + 1), "limit of 20 MB"),
        ("a.xls", b"x", r"save it as \.xlsx"),
        ("a.png", b"x", "unsupported type"),
        ("a.txt", bytes(range(256)) * 20, "not text"),
        ("a.pdf", b"%PDF-1.4 cut short", "damaged"),
        ("a.docx", b"plain words", "damaged"),
        ("a.xlsx", zipped({"notes.txt": "hello"}), "Unpack it"),
        ("a.json", b"[" * 5000 + b"]" * 5000, "nested"),
        ("a.json", b'{"a":' * 300 + b"1" + b"}" * 300, "nested"),
        ("a.xml", b"<a>" * 5000 + b"x" + b"</a>" * 5000, "nested"),
        ("a.html", b"<div>" * 5000 + b"x", "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause(sandbox, name, data, reason):
    with pytest.raises(UnreadableError, match=f"^{name} .*{reason}"):
        sandbox.drafts(name, data, Chunking())
    assert sandbox.drafts("b.txt", b"Still works.", Chunking()).items[0].text == "Still works."


def test_a_file_that_unpacks_past_the_limit_is_refused_unread(sandbox):
    data = bytearray(zipped({"word/document.xml": "<a/>"}))
    stated_size = data.index(b"PK\x01\x02") + 24
    data[stated_size : stated_size + 4] = (limits.MAX_UNPACKED_BYTES + 1).to_bytes(4, "little")

    with pytest.raises(UnreadableError, match="unpacks to more than"):
        sandbox.drafts("a.docx", bytes(data), Chunking())


def test_a_file_that_takes_too_long_is_given_up():
    with Sandbox(seconds=0.01) as sandbox, pytest.raises(UnreadableError, match=r"within 0\.01 seconds"):
        sandbox.drafts("a.csv", b"a,b\n1,2\n" * 500_000, Chunking())
