apiVersion: apps/v1
kind: Deployment
metadata:
  name: kudos-api
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: kudos, app.kubernetes.io/component: api}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kudos, app.kubernetes.io/component: api}
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: kudos, app.kubernetes.io/component: api}
      containers:
        - name: kudos
          image: kudos
          args: [serve, --role=api]
          lifecycle:
            preStop: {sleep: {seconds: 5}} # until the Service has stopped sending requests here
---
apiVersion: v1
kind: Service
metadata:
  name: kudos
spec:
  selector: {app.kubernetes.io/name: kudos, app.kubernetes.io/component: api}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kudos-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: kudos, app.kubernetes.io/component: api}
