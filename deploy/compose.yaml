name: onefold

x-onefold: &onefold
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  volumes:
    - store:/store
  depends_on:
    redis:
      condition: service_healthy

x-environment: &environment
  ONEFOLD_QUEUE: redis://redis:6379/0
  ONEFOLD_QUEUE_PASSWORD: ${ONEFOLD_QUEUE_PASSWORD:?set a password for Redis}
  ONEFOLD_STORE: /store

services:
  redis:
    image: redis:7.4
    command:
      - redis-server
      - /etc/redis.conf
      - --requirepass
      - ${ONEFOLD_QUEUE_PASSWORD:?set a password for Redis}
    environment:
      REDISCLI_AUTH: ${ONEFOLD_QUEUE_PASSWORD:?set a password for Redis}
    restart: unless-stopped
    volumes:
      - ./redis.conf:/etc/redis.conf:ro
      - redis:/data
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30

  api:
    <<: *onefold
    command: ["serve", "--host=0.0.0.0", "--workers=0", "--queue=redis://redis:6379/0"]
    environment:
      <<: *environment
      ONEFOLD_TOKEN: ${ONEFOLD_TOKEN:?set a token for the API}
    ports:
      - 127.0.0.1:8765:8765

  worker:
    <<: *onefold
    command: ["worker"]
    environment: *environment
    stop_grace_period: 5m

volumes:
  redis:
  store:
