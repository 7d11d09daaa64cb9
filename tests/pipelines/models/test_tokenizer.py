import json

from tokenizers import Tokenizer

from pipelines.models.download import download
from pipelines.models.local import DEFAULT_EMBEDDER, DEFAULT_RERANKER
from pipelines.models.tokenizer import fingerprint_of, load_tokenizer

TEXTS = ["包邮吗？  Ｋ15\t水壶", "Two\n\nlines,\u00a0 and\u3000wide 👩‍🔧 spaces"]


def test_the_default_models_share_a_tokenizer_that_cuts_as_each_ones_own():
    files = [download(model) / "tokenizer.json" for model in (DEFAULT_EMBEDDER, DEFAULT_RERANKER)]

    shared, again = (load_tokenizer(file, fingerprint_of(file)) for file in files)

    assert shared is again
    for file in files:
        own = Tokenizer.from_file(file).compile()
        assert [shared.encode(text).ids for text in TEXTS] == [own.encode(text).ids for text in TEXTS]


def test_one_that_normalises_otherwise_is_another(tmp_path):
    file = download(DEFAULT_EMBEDDER) / "tokenizer.json"
    described = json.loads(file.read_bytes())
    described["normalizer"]["normalizers"].append({"type": "Lowercase"})
    (tmp_path / "lower.json").write_text(json.dumps(described))

    assert fingerprint_of(tmp_path / "lower.json") != fingerprint_of(file)
