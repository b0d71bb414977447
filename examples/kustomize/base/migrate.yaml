apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    keelson.dev/recreate: "true"
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: registry.example/shop-migrate
          envFrom: [configMapRef: { name: settings }]
