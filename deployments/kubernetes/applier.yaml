# Appliers share one consumer and hold no leases, so any number may run, start or die.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kudos-applier
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: kudos, app.kubernetes.io/component: applier}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kudos, app.kubernetes.io/component: applier}
    spec:
      containers:
        - name: kudos
          image: kudos
          args: [serve, --role=applier]
