apiVersion: v1
kind: ServiceAccount
metadata:
  name: lakesync
  annotations:
    azure.workload.identity/client-id: 00000000-0000-0000-0000-000000000000
automountServiceAccountToken: false # Workload identity mounts a token of its own.
