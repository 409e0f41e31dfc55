# The full stack on one machine, to try it: an API node, an applier, NATS, HBase and Redis.
# Nothing is replicated, and the backends trust whatever is on this file's network.
#   docker compose -f deployments/compose/full.yaml run --rm --no-deps api keys add ops --scope admin
#   docker compose -f deployments/compose/full.yaml up -d
name: kudos-full

x-settings: &settings
  KUDOS_KINDS: ${KUDOS_KINDS:-like}
  KUDOS_NATS: nats://nats:4222
  KUDOS_NATS_MONITOR: http://nats:8222
  KUDOS_HBASE: hbase:2181
  KUDOS_REDIS: redis://redis:6379

x-kudos: &kudos
  build: {context: ../.., dockerfile: deployments/Dockerfile}
  volumes: ["keys:/var/lib/kudos"]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 45s
  depends_on:
    nats: {condition: service_healthy}
    hbase: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  api:
    <<: *kudos
    environment: {<<: *settings, KUDOS_ROLE: api}
    ports: ["127.0.0.1:8080:8080"]

  applier:
    <<: *kudos
    environment: {<<: *settings, KUDOS_ROLE: applier}

  nats:
    image: nats:2.15-alpine
    command: [--config, /etc/nats/kudos.conf]
    volumes: ["./nats.conf:/etc/nats/kudos.conf:ro", "nats:/data"]
    healthcheck: {test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz"], interval: 5s}
    restart: unless-stopped

  hbase:
    build: {context: ../.., dockerfile: deployments/compose/hbase/Dockerfile}
    hostname: hbase # HBase gives clients this name
    volumes: ["hbase:/data"]
    tmpfs: ["/zookeeper:mode=1777"] # or a restart would wait for the old sessions to expire
    healthcheck: {test: [CMD, bash, -c, "</dev/tcp/hbase/16020"], interval: 5s, start_period: 2m}
    restart: unless-stopped
    stop_grace_period: 1m

  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --maxmemory, 512mb, --maxmemory-policy, volatile-lru]
    healthcheck: {test: [CMD, redis-cli, ping], interval: 5s}
    restart: unless-stopped

volumes:
  keys:
  nats:
  hbase:
