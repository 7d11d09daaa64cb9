# Copy this to settings.yaml and take the # off what you need. The values shown are the defaults,
# or else examples. REPLYDESK_<NAME> in the environment overrides those marked (env).

# --- Stores ---
# database_url: postgresql://replydesk:PASSWORD@localhost/replydesk  # (env) unset: SQLite in the data folder
# redis_url: redis://:PASSWORD@localhost:6379/0                      # (env) for several replicas
# qdrant: {url: "http://localhost:6333", api_key: KEY}               # (env) as REPLYDESK_QDRANT_URL
# s3: {bucket: files, endpoint: "https://s3.example", region: us-east-1, access_key: ID, secret_key: KEY}  # (env)

# --- Addresses ---
# public_url: https://help.shop.example   # (env) where shoppers and channels reach the service
# trusted_proxies: [127.0.0.1]            # whose X-Forwarded-For counts; addresses or networks
# hosts: {help.other.example: other}      # a host name for a tenant, besides /t/<tenant>
# jwt_secret: SECRET                      # (env) the default tenant's; unset: a random one, kept in the database
# What a tenant's admin may point the service at. It replaces the built-in list of public model services.
# allowed_addresses: ["https://api.deepseek.com", "http://ollama:11434"]

# --- Models ---
# embedding_model: ibm-granite/granite-embedding-107m-multilingual  # (env) a name or a folder; null: keywords only
# rerank_model: cross-encoder/mmarco-mMiniLMv2-L12-H384-v1          # (env)
# connections: {chat: {url: "http://localhost:11434/v1", model: "qwen2.5:7b"}}  # for all tenants
# components: []                          # your own Haystack components, which pipelines may then name

# --- Limits, as counts a minute ---
# limits:
#   messages: 600
#   uploads: 30
#   logins: 10
#   model_calls: 60
#   model_calls_per_tenant: 6000
#   logins_per_address: 120
#   guests_per_address: 300

# --- The hub's rules ---
# hub:
#   acknowledge_seconds: 3
#   turn_seconds: 15
#   retry_seconds: [1, 2, 4]
#   heartbeat_seconds: 25
#   most_waiting: 5000
#   turns_at_once: 16
#   tools_at_once: 5

# --- Operating ---
# retention: {log_days: 180, dead_letter_days: 30}  # null keeps them for good
# log_format: text                        # (env) or json
# metrics_token: TOKEN                    # (env) unset: /metrics answers only this machine
# otlp_endpoint: http://localhost:4318    # (env) needs `uv sync --extra otel`
