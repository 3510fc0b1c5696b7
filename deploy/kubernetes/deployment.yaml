apiVersion: apps/v1
kind: Deployment
metadata:
  name: lakesync
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: lakesync
  template:
    metadata:
      labels:
        app.kubernetes.io/name: lakesync
        azure.workload.identity/use: "true"
    spec:
      serviceAccountName: lakesync
      enableServiceLinks: false # They would add LAKESYNC_PORT and more, which are not settings.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: lakesync
      containers:
        - name: lakesync
          image: lakesync
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - configMapRef: {name: lakesync}
            - secretRef: {name: lakesync}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5} # The gateway needs a moment to stop sending requests here.
