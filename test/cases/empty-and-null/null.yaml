apiVersion: v1
kind: ConfigMap
metadata:
  name: "n"
  creationTimestamp: null
data:
  k: v
