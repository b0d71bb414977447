apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  {{- $live := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
  password: {{ dig "data" "password" (randAlphaNum 24 | b64enc) $live }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    app: {{ .Release.Name }}
  ports:
    - port: 80
      targetPort: 8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      containers:
        - name: web
          image: {{ .Values.image }}:{{ .Values.tag }}
          envFrom:
            - secretRef:
                name: {{ .Release.Name }}
