# LYShop's classic order: rewrite, hybrid retrieval, reciprocal rank fusion, then the reranker's order.
extends: default
stages:
  rewrite: {use_model: always}
  fusion: {method: rrf}
  rerank: {when: always, candidates: 10, weight: 1}
