# Keywords only: no model is downloaded or loaded.
extends: default
stages:
  dense: false
  rerank: false
