# Set CALLBOARD_SECRET_KEY and POSTGRES_PASSWORD first, in .env. docs/operating/deployment.md shows how.
x-callboard: &callboard
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: [data:/data]
  extra_hosts: ["host.docker.internal:host-gateway"]  # for a model's server on the host, such as Ollama
  env_file: [{path: .env, required: false}]
  environment:
    CALLBOARD_HOME: /data
    CALLBOARD_MODEL_HOST: ${CALLBOARD_MODEL_HOST:-host.docker.internal}
    CALLBOARD_SECRET_KEY: ${CALLBOARD_SECRET_KEY:?set it in .env}
    CALLBOARD_OLD_SECRET_KEYS: ${CALLBOARD_OLD_SECRET_KEYS:-}
    CALLBOARD_HOSTS: ${CALLBOARD_HOSTS:-}
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-127.0.0.1}
    DATABASE_URL: postgres://callboard:${POSTGRES_PASSWORD:?set it in .env}@postgres/callboard
    REDIS_URL: redis://redis
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *callboard
    command: [serve, --host, 0.0.0.0, --no-worker, --no-examples]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import urllib.request as web
          web.build_opener(web.ProxyHandler({})).open("http://127.0.0.1:8000/healthz")  # .env may name a proxy
      interval: 5s
      start_period: 60s

  worker:
    <<: *callboard
    command: [worker]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import os, socket, redis
          assert redis.from_url(os.environ["REDIS_URL"]).exists("callboard:worker:" + socket.gethostname())
      interval: 10s
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: callboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, callboard]
      interval: 5s

  redis:  # only a cache, so it needs no volume
    image: valkey/valkey:8
    restart: unless-stopped
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
