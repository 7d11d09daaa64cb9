"""Local encoders, and clients for chat, embedding, rerank and search services."""
