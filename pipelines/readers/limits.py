"""How much one file may ask of the machine."""

from pipelines.readers.blocks import UnreadableError

MEGABYTE = 1 << 20
MAX_FILE_BYTES = 20 * MEGABYTE
MAX_UNPACKED_BYTES = 400 * MEGABYTE
MAX_NESTING = 200
MAX_ENTRIES = 500_000
MAX_CELLS = 20_000_000
MAX_CHARACTERS = 200_000_000  # of all entries, in which headings and column names repeat
MAX_SECONDS = 180
MAX_MEMORY_BYTES = 3072 * MEGABYTE

SPLIT_IT = "Split it into smaller files."


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UnreadableError(f"is larger than the limit of {MAX_FILE_BYTES // MEGABYTE} MB. {SPLIT_IT}")


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise too_deep()


def too_deep() -> UnreadableError:
    return UnreadableError(f"is nested more than {MAX_NESTING} levels deep. Save it in a flatter form.")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise UnreadableError(f"has a table of more than {MAX_CELLS:,} cells. {SPLIT_IT}")
