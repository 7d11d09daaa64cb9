"""The small file in an int8 model folder that says how to use the model."""

from typing import Literal

from pydantic import BaseModel

CARD_FILE = "replydesk.json"
HEAD_FILE = "head.npz"

Role = Literal["embedder", "reranker"]
Pooling = Literal["cls", "mean", "max"]


class ModelCard(BaseModel):
    name: str  # with a digest of the weights, so that a retrained model is another model
    role: Role
    window: int
    tokenizer: str  # its fingerprint
    pooling: Pooling = "cls"
    lower_case: bool = False
    query_prefix: str = ""
    passage_prefix: str = ""
