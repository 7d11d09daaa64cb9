# Two replicas behind a proxy. It needs three secrets in a file named .env; see docs/deployment.md.
name: replydesk

x-replica: &replica
  build: .
  restart: unless-stopped
  environment:
    REPLYDESK_DATABASE_URL: postgresql://replydesk:${POSTGRES_PASSWORD:?set it in .env}@postgres/replydesk
    REPLYDESK_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    REPLYDESK_QDRANT_URL: http://qdrant:6333
    REPLYDESK_QDRANT_API_KEY: ${QDRANT_API_KEY:?set it in .env}
    REPLYDESK_PUBLIC_URL: ${PUBLIC_URL:-}
    REPLYDESK_JWT_SECRET: ${JWT_SECRET:-}
    REPLYDESK_METRICS_TOKEN: ${METRICS_TOKEN:-}
    HF_ENDPOINT: ${HF_ENDPOINT:-https://huggingface.co}
  volumes:
    - attachments:/data
    - models:/models
    - ./deploy/config:/config:ro
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
    qdrant: {condition: service_started}

services:
  replica-a: *replica
  replica-b: *replica

  proxy:
    image: nginx:1.27.3-alpine
    restart: unless-stopped
    ports: ["${LISTEN:-127.0.0.1:8080}:8080"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    depends_on:
      replica-a: {condition: service_healthy, restart: true}
      replica-b: {condition: service_healthy, restart: true}

  postgres:
    image: postgres:16.6-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: replydesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, replydesk]
      interval: 5s

  redis:
    image: redis:7.4.1-alpine
    restart: unless-stopped
    # It holds nothing that must outlast it.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]

  qdrant:
    image: qdrant/qdrant:v1.15.5
    restart: unless-stopped
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:?set it in .env}
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: ["qdrant:/qdrant/storage"]

volumes:
  attachments:
  models:
  postgres:
  qdrant:
