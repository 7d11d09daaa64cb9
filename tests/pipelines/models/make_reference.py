"""Write reference.json with the original float models. It needs sentence-transformers, and so torch:

uv run --no-project --with sentence-transformers tests/pipelines/models/make_reference.py
"""

import json
from pathlib import Path

from sentence_transformers import CrossEncoder, SentenceTransformer

TEXTS = [
    "Can I return an opened item?",
    "拆封了还能退货吗？",
    "Parcels leave within two days. " * 40 + "At the very end stands a note on penguins.",
]
# Between them: XLM-R and BERT, CLS and mean pooling, long and short windows, and prefixes.
EMBEDDERS = {
    "ibm-granite/granite-embedding-107m-multilingual": ("", ""),
    "sentence-transformers/all-MiniLM-L6-v2": ("", ""),
    "intfloat/e5-small-v2": ("query: ", "passage: "),
}
RERANKERS = ["cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", "cross-encoder/ms-marco-MiniLM-L6-v2"]
QUERY = "How long is the warranty?"
PASSAGES = ["Every kettle has a warranty of two years.", "保修期为两年。", "We ship on weekdays."]


def rounded(rows):
    return [[round(float(value), 4) for value in row] for row in rows]


vectors = {}
for name, (query_prefix, passage_prefix) in EMBEDDERS.items():
    model = SentenceTransformer(name, model_kwargs={"dtype": "float32"})
    texts = [query_prefix + TEXTS[0], *(passage_prefix + text for text in TEXTS[1:])]
    vectors[name] = rounded(model.encode(texts, normalize_embeddings=True))
pairs = [(QUERY, passage) for passage in PASSAGES]
logits = {
    name: rounded([CrossEncoder(name).predict(pairs, activation_fn=lambda x: x)])[0] for name in RERANKERS
}
reference = {"texts": TEXTS, "vectors": vectors, "query": QUERY, "passages": PASSAGES, "logits": logits}
Path(__file__).with_name("reference.json").write_text(json.dumps(reference, ensure_ascii=False) + "\n")
