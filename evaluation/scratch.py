"""An index that lives only as long as one evaluation."""

import asyncio
import dataclasses
from collections.abc import Sequence

from tqdm import tqdm

from pipelines.entry import Entry
from pipelines.index.catalog import Catalog
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.index.units import embed_entries
from pipelines.product import Product
from pipelines.sources import Sources

_ENTRIES_AT_ONCE = 256


async def filled(models: Sources, entries: Sequence[Entry], products: Sequence[Product] = ()) -> Sources:
    """The same models and services, over these entries and products only."""
    embedder = models.embedder
    index = KnowledgeIndex(embedder.name if embedder else None)
    await asyncio.to_thread(index.apply, entries=entries)
    if embedder:
        with tqdm(total=len(entries), desc="Embedding", unit=" entries", delay=2, disable=None) as progress:
            for start in range(0, len(entries), _ENTRIES_AT_ONCE):
                batch = entries[start : start + _ENTRIES_AT_ONCE]
                vectors = await embed_entries(embedder, batch)
                index.apply(vectors={entry.id: rows for entry, rows in zip(batch, vectors, strict=True)})
                progress.update(len(batch))
    catalog = await asyncio.to_thread(Catalog, products)
    return dataclasses.replace(models, index=index, catalog=catalog, vector_store=None, confirm=None)
