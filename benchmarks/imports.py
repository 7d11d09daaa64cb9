"""Importing each format at 2 MB and 20 MB, and chatting while a 50,000-row sheet goes in.

uv run python -m benchmarks.imports
"""

import asyncio
import io
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import docx
import openpyxl
import uvloop
from reportlab.pdfgen.canvas import Canvas

from benchmarks.baseline import show
from benchmarks.retrieval_sets import OWN_DATA
from benchmarks.served import answer_ms, percentiles, served, teach
from evaluation.beir import read_beir
from tests.im_service.program import NO_MODELS

Rows = list[tuple[str, str]]
SHOP = read_beir(OWN_DATA / "en-shop")
WORDS = sorted({word for entry in SHOP.entries for word in entry.text.lower().split() if word.isalpha()})


def rows(count: int, sentences: int = 4) -> Rows:
    rng = random.Random(0)

    def sentence() -> str:
        return " ".join(rng.choices(WORDS, k=11)).capitalize()

    return [
        (f"{sentence()} {n}?", " ".join(f"{sentence()}." for _ in range(sentences))) for n in range(count)
    ]


def as_text(head: str, row: str, tail: str = "") -> Callable[[Rows], bytes]:
    return lambda made: (head + "".join(row.format(*each) for each in made) + tail).encode()


def as_xlsx(made: Rows) -> bytes:
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for row in [("question", "answer"), *made]:
        sheet.append(row)
    book.save(file)
    return file.getvalue()


def as_docx(made: Rows) -> bytes:
    document, file = docx.Document(), io.BytesIO()
    last = document.add_paragraph()  # adding at the end would search the whole body each time
    for _, answer in made:
        last.insert_paragraph_before(answer)
    document.save(file)
    return file.getvalue()


def as_pdf(made: Rows) -> bytes:
    file = io.BytesIO()
    canvas = Canvas(file, pageCompression=0)
    for start in range(0, len(made), 10):
        text = canvas.beginText(40, 800)
        text.textLines("\n\n".join(answer.replace(". ", ".\n") for _, answer in made[start : start + 10]))
        canvas.drawText(text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


FORMATS: dict[str, Callable[[Rows], bytes]] = {
    "txt": as_text("", "{1}\n\n"),
    "md": as_text("", "## {}\n\n{}\n\n"),
    "csv": as_text("question,answer\n", "{},{}\n"),
    "tsv": as_text("question\tanswer\n", "{}\t{}\n"),
    "json": lambda made: json.dumps([{"question": q, "answer": a} for q, a in made]).encode(),
    "xml": as_text("<faq>", "<item><question>{}</question><answer>{}</answer></item>", "</faq>"),
    "html": as_text("<body>", "<h2>{}</h2><p>{}</p>"),
    "docx": as_docx,
    "pdf": as_pdf,
    "xlsx": as_xlsx,
}
# Run from a small process, since a child's peak memory starts at its parent's.
_MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"""


def each_format() -> None:
    """The whole command, with no embedding. Memory is that of the larger of its two processes."""
    for extension, write in FORMATS.items():
        bytes_a_row = (len(write(rows(4000))) - len(write(rows(2000)))) / 2000
        for megabytes in (2, 20):
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, f"knowledge.{extension}")
                size = file.write_bytes(write(rows(int(megabytes * 10**6 / bytes_a_row))))
                command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", "im_service", "import", file]
                started = time.perf_counter()
                peak = subprocess.check_output(command, cwd=folder, env=os.environ | NO_MODELS)
                seconds = time.perf_counter() - started
            show(f"import {extension}", megabytes=size / 10**6, seconds=seconds, peak_rss_mb=int(peak))


async def chat_during_an_import() -> None:
    made = rows(50_000, sentences=2)
    sheet, times = as_xlsx(made), []
    async with served() as live:
        await teach(live, SHOP)
        staff, socket = await live.staff(), await (await live.customer()).connect()
        quiet = [await answer_ms(socket, case.question) for case in SHOP.cases[:60]]
        show("before the import", **percentiles(quiet[20:]))  # the first wait for the reranker to load

        async def chat() -> None:
            for case in itertools.cycle(SHOP.cases):
                times.append(await answer_ms(socket, case.question))
                await asyncio.sleep(0.05)

        chatting, started = asyncio.create_task(chat()), time.perf_counter()
        await staff.post("/admin/api/im/knowledge/import", files={"file": ("large.xlsx", sheet)})
        found = await staff.post("/admin/api/im/ai/ask", {"question": made[-1][0]})
        assert found["answer"] == made[-1][1]
        show("50,000 rows, until searchable", seconds=time.perf_counter() - started, **percentiles(times))
        times.clear()
        await asyncio.sleep(20)
        chatting.cancel()
        embedded = (await staff.get("/admin/api/im/knowledge/progress"))["indexed"]
        show("50,000 rows, the first 20 s of embedding", embedded=embedded, **percentiles(times))


if __name__ == "__main__":
    uvloop.run(chat_during_an_import())
    each_format()
