# Kudos on a NATS, an HBase and a Redis that you run. Set the image and the addresses here, make
# the two secrets as docs/deploying.md shows, then: kubectl apply -k deployments/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [api.yaml, applier.yaml]

patches:
  - path: pod.yaml
    target: {kind: Deployment}

images:
  - {name: kudos, newName: registry.example.com/kudos, newTag: "1"}

configMapGenerator:
  - name: kudos-settings
    literals:
      - KUDOS_KINDS=like
      - KUDOS_HBASE=zookeeper:2181
      - KUDOS_NATS_MONITOR=http://nats-0.nats-headless:8222,http://nats-1.nats-headless:8222,http://nats-2.nats-headless:8222
      - KUDOS_KEYS=/etc/kudos/keys.json
      - GOMEMLIMIT=1600MiB # under the containers' limit
