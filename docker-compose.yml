# HULA for a team: PostgreSQL, Temporal and its UI, the API and workers. See docs/operations.md.
name: hula

x-hula: &hula
  build: .
  restart: unless-stopped
  init: true
  stop_grace_period: 150s
  env_file:
    - path: .env
      required: false
  environment: &hula-environment
    HULA_HOME: /data
    HULA_SHUTDOWN_GRACE: 2m
    HULA_URL: ${HULA_URL:-http://127.0.0.1:4852}
    HULA_TOKEN: ${HULA_TOKEN:?Set HULA_TOKEN in .env, for example to the output of "openssl rand -hex 24"}
    HULA_DATABASE_URL: postgres://hula:${POSTGRES_PASSWORD:-}@postgres/hula
    HULA_TEMPORAL_UI_URL: ${HULA_TEMPORAL_UI_URL:-http://127.0.0.1:8233}
    TEMPORAL_ADDRESS: temporal:7233
    TEMPORAL_NAMESPACE: default
  depends_on:
    temporal-namespace:
      condition: service_completed_successfully

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.32.2
  restart: on-failure
  entrypoint: [sh, -euc]

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: hula
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env, to letters and digits}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hula]
      interval: 5s
      retries: 20

  temporal-schema:
    <<: *temporal-tools
    environment:
      SQL_PASSWORD: ${POSTGRES_PASSWORD:-}
    command:
      - |
        for part in temporal:temporal temporal_visibility:visibility; do
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u hula --db $${part%:*}"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema -d "/etc/temporal/schema/postgresql/v12/$${part#*:}/versioned"
        done
    depends_on:
      postgres:
        condition: service_healthy

  temporal:
    image: temporalio/server:1.32.2
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: hula
      POSTGRES_PWD: ${POSTGRES_PASSWORD:-}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yml
    configs:
      - source: temporal-dynamic
        target: /etc/temporal/dynamic.yml
    # Whoever reaches Temporal can approve anything, so it and its UI stay on loopback.
    ports:
      - 127.0.0.1:7233:7233
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 5s
      retries: 30
    depends_on:
      temporal-schema:
        condition: service_completed_successfully

  temporal-namespace:
    <<: *temporal-tools
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    command:
      - |
        temporal operator cluster health
        temporal operator namespace describe --namespace default ||
          temporal operator namespace create --namespace default --retention 365d
    depends_on:
      temporal:
        condition: service_healthy

  temporal-ui:
    image: temporalio/ui:2.54.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports:
      - 127.0.0.1:8233:8080
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]
      interval: 10s
    depends_on:
      temporal:
        condition: service_healthy

  api:
    <<: *hula
    command: [api]
    environment:
      <<: *hula-environment
      HULA_HOST: 0.0.0.0
      HULA_PORT: 4852
    ports:
      - 127.0.0.1:4852:4852
    volumes:
      - data:/data
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:4852/readyz"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *hula
    command: [worker]
    deploy:
      replicas: 2
    volumes:
      - data:/data
    # bubblewrap makes user namespaces and mounts /proc, which Docker's default profiles forbid.
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
      - no-new-privileges=true
    cap_drop: [ALL]

configs:
  temporal-dynamic:
    content: |
      frontend.enableServerVersionCheck: [{ value: false }]
      history.transferProcessorMaxPollRPS: [{ value: 1000 }]

volumes:
  postgres:
  data:
