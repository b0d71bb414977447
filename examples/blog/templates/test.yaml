apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-test
  annotations:
    helm.sh/hook: test
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: test
          image: {{ .Values.image }}:{{ .Values.tag }}
          args: [check, "http://{{ .Release.Name }}"]
