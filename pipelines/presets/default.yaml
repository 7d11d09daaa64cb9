# Hybrid retrieval and a gate that refuses to guess. It needs no model server, and uses a chat model
# when one is connected. The graph holds every stage; `stages` says which of them start off.
components:
  rewrite: {type: pipelines.components.rewrite.Rewrite}
  hyde: {type: pipelines.components.hyde.Hyde}
  multi_query: {type: pipelines.components.multi_query.MultiQuery}
  dense: {type: pipelines.components.dense.Dense}
  keyword: {type: pipelines.components.keyword.Keyword}
  products: {type: pipelines.components.products.Products}
  web_search: {type: pipelines.components.web_search.WebSearch}
  fusion: {type: pipelines.components.fusion.Fusion}
  rerank: {type: pipelines.components.rerank.Rerank}
  answer_gate: {type: pipelines.components.answer_gate.AnswerGate}
  generate: {type: pipelines.components.generate.Generate}
  review: {type: pipelines.components.review.Review}

connections:
  - {sender: rewrite.query, receiver: hyde.query}
  - {sender: rewrite.query, receiver: multi_query.query}
  - {sender: rewrite.query, receiver: web_search.query}

  - {sender: rewrite.query, receiver: dense.query}
  - {sender: rewrite.context, receiver: dense.context}
  - {sender: multi_query.variants, receiver: dense.variants}
  - {sender: hyde.hypothesis, receiver: dense.hypothesis}

  - {sender: rewrite.query, receiver: keyword.query}
  - {sender: rewrite.context, receiver: keyword.context}
  - {sender: multi_query.variants, receiver: keyword.variants}
  - {sender: hyde.hypothesis, receiver: keyword.hypothesis}

  - {sender: rewrite.query, receiver: products.query}

  - {sender: rewrite.query, receiver: fusion.query}
  - {sender: dense.hits, receiver: fusion.dense}
  - {sender: keyword.hits, receiver: fusion.keyword}

  - {sender: rewrite.query, receiver: rerank.query}
  - {sender: fusion.hits, receiver: rerank.hits}

  - {sender: rewrite.query, receiver: answer_gate.query}
  - {sender: rerank.hits, receiver: answer_gate.hits}
  - {sender: products.products, receiver: answer_gate.products}

  - {sender: rewrite.query, receiver: generate.query}
  - {sender: answer_gate.verdict, receiver: generate.verdict}
  - {sender: web_search.pages, receiver: generate.pages}

  - {sender: generate.reply, receiver: review.reply}

stages:
  hyde: false
  multi_query: false
  web_search: false
