apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lakesync
spec:
  maxUnavailable: 1
  # No pod is ready while the database is away, and that should not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: lakesync
