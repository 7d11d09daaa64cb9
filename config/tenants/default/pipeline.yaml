# The default tenant's pipeline. Save this file and it is live within two seconds; a mistake is
# reported with its line, and the last good version keeps serving. See docs/publishing.md.
extends: default

# stages:
#   hyde: true
#   rerank: {top_k: 5}

# connections:
#   chat: {url: "http://localhost:11434/v1", model: "qwen2.5:7b"}
