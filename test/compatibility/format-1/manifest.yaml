apiVersion: keelson.dev/v1alpha1
kind: Manifest
metadata:
  creationTimestamp: "2026-12-25T14:36:54Z"
  finalizers:
  - keelson.dev/finalizer
  generation: 1
  name: store
  namespace: default
  resourceVersion: "286"
  uid: 9e8919ed-6a74-4659-9212-4c151a081b32
spec:
  adopt: false
  createNamespace: true
  deleteData: false
  deletion: Delete
  dependsOn: []
  drift: Correct
  healthChecks:
  - apiVersion: v1
    current: "true"
    failed: data.k == 'bad'
    inProgress: "false"
    kind: ConfigMap
  interval: 1h
  maxDeletes: 50%
  recreate: true
  resource:
    apiVersion: example.com/v1
    kind: Widget
    metadata:
      name: default
    spec:
      size: 1
  serviceAccountName: deployer
  setName: store
  source:
    inline:
    - apiVersion: v1
      data:
        k: ${keelson.region}
      kind: ConfigMap
      metadata:
        name: store
  suspend: false
  targetNamespace: default
  timeout: 2m
  variables:
    region: eu
  wait: true
status:
  appliedDigest: sha256:17c5284606cca39f3853b4126583405f3790808d9b9bc4fffa9e4b01d881e5fe
  conditions:
  - lastTransitionTime: "2026-12-25T14:36:54Z"
    message: 1 object applied
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  observedGeneration: 1
  revision: sha256:bc51035d531c336aa181b1045b42912e55fa35cb9403c7cdf726725e3c44d4fe
  state: Ready
