# Replace every example.com and every row of zeros, here, in the two files marked below, and in
# gateway.yaml, which is applied on its own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lakesync

resources:
  - namespace.yaml
  - service-account.yaml # The identity's client id.
  - deployment.yaml
  - disruption-budget.yaml
  - service.yaml
  - route.yaml # The host name.

images:
  - name: lakesync
    newName: registry.example.com/lakesync
    newTag: "1"

# Any setting that is not secret. The others go in the Secret named lakesync.
configMapGenerator:
  - name: lakesync
    literals:
      - LAKESYNC_PUBLIC_URL=https://lakesync.example.com
      - LAKESYNC_DATABASE=postgresql://lakesync@postgres.example.com/lakesync
      - LAKESYNC_DATABASE_AUTH=entra
      - LAKESYNC_CREDENTIAL=workload
      - LAKESYNC_VERIFY=onelake # Checks Fabric's report against the Delta logs.
