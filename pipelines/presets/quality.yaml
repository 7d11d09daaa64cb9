# The best answers that a chat model can help to find. It costs up to three more model calls a turn.
extends: default
deadline: 14
stages:
  hyde: true
  multi_query: true
  rerank: {when: always, candidates: 8}
