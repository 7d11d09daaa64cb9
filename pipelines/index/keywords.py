"""BM25 over terms that we have made ourselves."""

import math
import time
from collections.abc import Iterable, Mapping

import tantivy

from pipelines.index.text import is_bigram

_SMALLEST_WRITER_HEAP = 15_000_000
_BETWEEN_PAUSES = 6


class KeywordIndex:
    """One thread may write while others search."""

    def __init__(self) -> None:
        builder = tantivy.SchemaBuilder()
        builder.add_unsigned_field("number", indexed=True, fast=True)
        builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
        self._schema = builder.build()
        self._index = tantivy.Index(self._schema)
        self._index.config_reader(reload_policy="manual")
        self._searcher = self._index.searcher()
        self.revision = 0

    def write(self, added: Iterable[tuple[int, list[str]]], removed: Iterable[int] = ()) -> None:
        # A writer holds megabytes and several threads, so none is kept open between changes.
        writer = self._index.writer(_SMALLEST_WRITER_HEAP, num_threads=1)
        for number in removed:
            writer.delete_documents_by_query(tantivy.Query.term_query(self._schema, "number", number))
        for count, (number, terms) in enumerate(added):
            # Adding drops the GIL and retakes it at once, which keeps a waiting thread from claiming it.
            if count % _BETWEEN_PAUSES == 0:
                time.sleep(1e-5)
            document = tantivy.Document()
            document.add_unsigned("number", number)
            document.add_text("terms", " ".join(terms))
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()
        self.revision += 1

    def rarity(self, terms: Iterable[str], *, padding: int = 0) -> dict[str, float]:
        """Each term's inverse document frequency, as if there were `padding` more documents without it.

        A pair of Chinese characters that no document has is left out: it mostly straddles two words.
        """
        searcher = self._searcher
        total = searcher.num_docs
        # Removed documents are still counted in a term's frequency until segments merge.
        holders = {term: min(searcher.doc_freq("terms", term), total) for term in terms}
        return {
            term: math.log(1 + (total + padding - n + 0.5) / (n + 0.5))
            for term, n in holders.items()
            if n or not is_bigram(term)
        }

    def search(self, weights: Mapping[str, float], top_k: int) -> list[tuple[int, float]]:
        """Numbers and BM25 scores, best first."""
        clauses = [
            tantivy.Query.boost_query(tantivy.Query.term_query(self._schema, "terms", term, "freq"), weight)
            for term, weight in weights.items()
        ]
        query = tantivy.Query.boolean_query([(tantivy.Occur.Should, clause) for clause in clauses])
        searcher = self._searcher
        found = searcher.search(query, top_k, count=False).hits
        numbers = searcher.fast_field_values("number", [address for _, address in found])
        return [(int(number or 0), score) for number, (score, _) in zip(numbers, found, strict=True)]
