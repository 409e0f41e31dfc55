# Kudos by itself, with its data and keys in a volume.
#   docker compose -f deployments/compose/embedded.yaml run --rm kudos keys add ops --scope admin
#   docker compose -f deployments/compose/embedded.yaml up -d
name: kudos

services:
  kudos:
    build: {context: ../.., dockerfile: deployments/Dockerfile}
    environment:
      KUDOS_KINDS: ${KUDOS_KINDS:-like}
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["state:/var/lib/kudos"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 45s

volumes:
  state:
