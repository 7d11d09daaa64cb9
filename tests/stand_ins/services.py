"""Stand-ins for chat, embedding, rerank and search services."""

import json
import re
import threading
import zlib

from tests.stand_ins.server import StandIn

HANG = object()  # among a chat reply's pieces: say nothing more until the stand-in closes


class OpenAIServer(StandIn):
    """Chat Completions and embeddings.

    `reply` is a text, a list of pieces, or a function from the request's body to either. A piece that is
    a `threading.Event` is waited for. A vector counts a text's hashed words, differently for each model.
    """

    path = "/v1"

    def __init__(self, reply="OK", *, streams=True, finish_reason="stop", dimensions=16, batch_limit=10):
        super().__init__()
        self.reply = reply
        self.streams = streams
        self.finish_reason = finish_reason
        self.dimensions = dimensions
        self.batch_limit = batch_limit

    def answer(self, request):
        if request.path == "/v1/embeddings":
            return self._embeddings(request.body)
        if request.path != "/v1/chat/completions":
            return 404, {}
        reply = self.reply(request.body) if callable(self.reply) else self.reply
        pieces = [reply] if isinstance(reply, str) else reply
        usage = {"prompt_tokens": 42, "completion_tokens": len(pieces)}
        if self.streams:
            return 200, self._events(pieces, usage)
        message = {"role": "assistant", "content": "".join(pieces)}
        return 200, {"choices": [{"message": message, "finish_reason": self.finish_reason}], "usage": usage}

    def vector(self, text, model):
        vector = [0.0] * self.dimensions
        for word in re.findall(r"[a-z0-9]+|\w", text.lower()):
            vector[zlib.crc32(f"{word} {model}".encode()) % self.dimensions] += 1
        return vector

    def _embeddings(self, body):
        if len(body["input"]) > self.batch_limit:
            return 400, {"error": {"message": "batch size is invalid"}}
        rows = [
            {"index": index, "embedding": self.vector(text, body["model"])}
            for index, text in enumerate(body["input"])
        ]
        return 200, {"data": rows[::-1]}  # the protocol promises no order

    def _events(self, pieces, usage):
        for piece in pieces:
            if piece is HANG:
                self.closing.wait(60)
            elif isinstance(piece, threading.Event):
                piece.wait(60)
            else:
                yield json.dumps(
                    {"choices": [{"delta": piece if isinstance(piece, dict) else {"content": piece}}]}
                )
        if self.finish_reason:
            yield json.dumps({"choices": [{"delta": {}, "finish_reason": self.finish_reason}]})
            yield json.dumps({"choices": [], "usage": usage})
            yield "[DONE]"


class RerankServer(StandIn):
    """Cohere's form or TEI's. With no `reply`, a passage scores its share of the query's words."""

    path = "/rerank"

    def __init__(self, reply=None, *, tei=False):
        super().__init__()
        self.reply = reply
        self.tei = tei

    def answer(self, request):
        passages = request.body.get("texts" if self.tei else "documents")
        if passages is None:
            return 422, {"error": "missing field"}
        if self.tei and len(passages) > 32:
            return 413, {"error": "batch size is over the limit"}
        if self.reply is not None:
            return 200, self.reply
        words = set(request.body["query"].lower().split())
        scores = [len(words & set(passage.lower().split())) / len(words) for passage in passages]
        ranked = sorted(enumerate(scores), key=lambda pair: -pair[1])
        if self.tei:
            return 200, [{"index": index, "score": score} for index, score in ranked]
        return 200, {"results": [{"index": index, "relevance_score": score} for index, score in ranked]}


class SerperServer(StandIn):
    path = "/search"

    def __init__(self, organic=(), *, key="serper-key"):
        super().__init__()
        self.organic = list(organic)
        self.key = key

    def answer(self, request):
        if request.headers["X-API-KEY"] != self.key:
            return 403, {"message": "Unauthorized."}
        return 200, {"organic": self.organic}
