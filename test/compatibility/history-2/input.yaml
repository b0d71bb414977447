apiVersion: v1
kind: ConfigMap
metadata:
  name: notes-same
data:
  k: v
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: notes-edited
data:
  k: "2"
