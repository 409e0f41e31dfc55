# What both roles share. Kustomize merges it into each Deployment.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service's variables would start with KUDOS_, like the settings
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: kudos
          envFrom:
            - configMapRef: {name: kudos-settings}
            - secretRef: {name: kudos-backends} # KUDOS_NATS and KUDOS_REDIS, which may hold passwords
          ports:
            - {name: http, containerPort: 8080}
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 90}
          # A backend's outage must never restart a pod, so liveness asks only whether the process answers.
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5, failureThreshold: 6}
          # Patient enough to sit out a NATS election, which every pod sees at once.
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 3, failureThreshold: 4}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "4", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /etc/kudos, readOnly: true} # a subPath would never see new keys
      volumes:
        - name: keys
          secret: {secretName: kudos-keys, defaultMode: 288} # 0440
