apiVersion: batch/v1
kind: Job
metadata:
  name: first
  annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "1"}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.invalid/app}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: second
  annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "2"}
spec:
  backoffLimit: 0
  template:
    metadata: {annotations: {sandbox.keelson.dev/fail: error}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.invalid/app}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
