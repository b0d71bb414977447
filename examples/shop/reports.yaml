apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: reports
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 1Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reports
spec:
  selector:
    matchLabels: { app: reports }
  template:
    metadata:
      labels: { app: reports }
    spec:
      containers:
        - name: reports
          image: registry.example/shop/reports:1.0
          volumeMounts:
            - { name: reports, mountPath: /reports }
      volumes:
        - name: reports
          persistentVolumeClaim: { claimName: reports }
