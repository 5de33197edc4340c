# A launcher and two workers, with PostgreSQL and Redis. The bucket is your own.
# docs/deployment.md says how to use it.

x-connections: &connections
  # Letters and digits only, since they go in URLs.
  PDQ_DATABASE: postgresql://pdq:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/pdq
  PDQ_BROKER: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis
  POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_DEFAULT_REGION:
  AWS_ENDPOINT_URL:

x-pdq: &pdq
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 2m
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  launcher:
    <<: *pdq
    command: [up, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *connections
      PDQ_CLIENT_SECRET:
    ports: ["127.0.0.1:8000:8000"]  # for the proxy that holds your certificate
    volumes:
      - type: bind
        source: ${PDQ_FOLDER:?set it to the project's folder in deploy/.env}
        target: /project

  worker:
    <<: *pdq
    command: [worker]
    environment: *connections
    volumes: ["./worker.yaml:/project/pdq.yaml:ro"]
    deploy: {replicas: 2}

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: pdq
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pdq]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep PONG]
      interval: 2s
      retries: 30

volumes:
  postgres:
