# Kafka, Redis, both services, the trainer and the dashboard. Ports are published on loopback only.
#   export WARMSTART_ADMIN_KEY=$(openssl rand -hex 24) WARMSTART_PRODUCER_KEY=$(openssl rand -hex 24)
#   docker compose up --build
name: warmstart

x-warmstart: &warmstart
  build: .
  restart: unless-stopped
  stop_grace_period: 45s
  environment:
    WARMSTART_KAFKA: kafka:19092
    WARMSTART_REDIS: redis://redis:6379
    # A key that is left unset is made inside each container, so none is ever a known default.
    WARMSTART_ADMIN_KEY: ${WARMSTART_ADMIN_KEY:-}
    WARMSTART_PRODUCER_KEY: ${WARMSTART_PRODUCER_KEY:-}
  depends_on:
    kafka: { condition: service_healthy }
    redis: { condition: service_healthy }
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
    interval: 10s
    start_period: 30s

services:
  dashboard:
    <<: *warmstart
    command: [serve, dashboard, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]

  bandit:
    <<: *warmstart
    command: [serve, bandit, --port, "8000"]
    ports: ["127.0.0.1:8001:8000"]

  questionnaire:
    <<: *warmstart
    command: [serve, questionnaire, --port, "8000"]
    ports: ["127.0.0.1:8002:8000"]

  trainer:
    <<: *warmstart
    command: [serve, trainer, --port, "8000"]

  redis:
    image: redis:8
    restart: unless-stopped
    command:
      [redis-server, --appendonly, "yes", --aof-load-truncated, "no",
       --maxmemory-policy, noeviction, --maxmemory, 2gb]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 60

  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:19092"]
      interval: 10s
      timeout: 20s
      retries: 12

volumes:
  kafka:
  redis:
