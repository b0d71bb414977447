apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
data:
  version: "{{ .Chart.Version }}"
  values: {{ toJson .Values | quote }}
---
apiVersion: v1
kind: Secret
metadata: {name: shop}
stringData: {password: "example-{{ randAlphaNum 12 }}"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-hook
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
