apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2027-01-02T12:27:38Z"
  labels:
    kubernetes.io/metadata.name: stored-project
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: keelson-namespace
    operation: Update
    time: "2027-01-02T12:27:38Z"
  name: stored-project
  resourceVersion: "396"
  uid: a892a448-bfc9-4dd8-b04e-cb316ad51488
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
data:
  inventory: H4sIAAAAAAAAA1VSy27bMBD8FWLPVGK9bIE99ZECLRKkBdocavhAkSuLscQVSMpwGvjfi5UTpLmR+5jZmd1n2AeaJ1BwQBwi+SuLR5AwBXpEk0A9g9cjgoJp0KmjMIIE9EcXyI/oEycCWZBgcUJv470Htd3xd8DkyIOC+zD12sNZMob/ZkFBXdVto0tTt3mZN3kLEnoXE4UnZgxoKNgIasvvo4sLTi7Bce+63tRNBRKSWwYrVsUmW+XZqviVF6rYqLK5qprmD0iYIwZQELW3LZ0ybUfnQUKkORhufaQ2goQRY9R7DrAOt8fIuip7d/vl6eeTLbuH/GPZgwSak6GF9Kt2A1o47yQMbnQJVL6S0BMdIitYBs0r3equXOuuqNm1I/rEomAKmDkfkx4G2EmIszGIFi2o7WonodNumAOzpB7Ff8WC8UW3UCvxndprtgxt9rKt64iGvFXikzYH6rpbnuzmdAFfGkSvowioTY9WMHqc0LjOoRXtpUcscj6IH2TFBS4b1n8PJyUM+aSdxyBG7bwSNyFQUAJPLglDFkUO57OEiCZg+r040LXrEk1VZZtV02WVqcus2egqK8q83NRFXazX7Iye3AOGy5a3cMzZlIPz7Ad8Jt+5/Z2eOMinGCfNu9vCe+2vac7oaameeYatn4dh97bW13/AyxW8Eb8k9ugx6PQu5inhco7n3fkf7185WDIDAAA=
  version: Mg==
kind: Secret
metadata:
  annotations:
    applyset.kubernetes.io/additional-namespaces: ""
    applyset.kubernetes.io/contains-group-kinds: ConfigMap
    applyset.kubernetes.io/tooling: keelson/v2
    keelson.dev/deleted: "false"
    keelson.dev/members: "1"
    keelson.dev/updated: "2027-01-02T12:27:41.540Z"
  creationTimestamp: "2027-01-02T12:27:38Z"
  labels:
    applyset.kubernetes.io/id: applyset--3NM-YVr38MTXJsjjwSUPWc3SintERoyvINRKNujnu0-v1
    keelson.dev/environment: prod
    keelson.dev/inventory: jobs
    keelson.dev/project: platform
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:version: {}
      f:metadata:
        f:annotations:
          f:applyset.kubernetes.io/additional-namespaces: {}
          f:applyset.kubernetes.io/contains-group-kinds: {}
          f:applyset.kubernetes.io/tooling: {}
          f:keelson.dev/deleted: {}
          f:keelson.dev/members: {}
        f:labels:
          f:applyset.kubernetes.io/id: {}
          f:keelson.dev/environment: {}
          f:keelson.dev/inventory: {}
          f:keelson.dev/project: {}
      f:type: {}
    manager: keelson
    operation: Apply
    time: "2027-01-02T12:27:38Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:inventory: {}
      f:metadata:
        f:annotations:
          f:keelson.dev/updated: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:27:41Z"
  name: keelson.jobs
  namespace: stored-project
  resourceVersion: "425"
  uid: fb63ec44-708f-4c53-87a4-231375252665
type: keelson.dev/inventory
---
apiVersion: v1
data:
  content: H4sIAAAAAAAEA72ST0/cMBDFv8s7O7tZli7C114QAtRTL2gPE3uymcaxI3u6gFb+7igtlaDqAaGK85s/b35vTigUFBauJXL9xjWet9vm/Eu3ay77y7bxbd+eXWy3O77YwcClqBwV9oTU/WCnBfb+BJrlO+ciKcKiI3XD+riBwSjRw+I6dTCYWMmT0tIcaWJY9JKLwoBiTEoqKZZFHThMqzKsh5RGWMyZG4lFKQSYN2LzwHIYFv8b1GpQZnbLgI7cmPr+RiZR2NZAeZoDKS/in6LMRSnrtxTEPcHijo+cX24kiZx/3/ZidSKJMJCJDotzfqRpDrySeKQgfk3zjLqvtVbzcRyFXYr+v/A4ez+P17n8FUSh6Lv0uBqZQ0lx5fm47knCAiDnlN8s+SSerx/ra4q9HG5p/vd7/Qql7g0GKlcpjQVW80+uBg+iw8DBw97v6zPnen9mBQMAAA==
  header: eyJmb3JtYXQiOjEsInBhcnRzIjoxLCJzZWNyZXRzRGlnZXN0Ijoic2hhMjU2OjY0M2Q1NDM3MTA0Mjk2ZTIxZDkwNmVjYjE1YjJjOTZhZDI3OGYyMGNmYzRhZjUzYjEyYmI2MDY5YmQ4NTM3MjYifQ==
kind: Secret
metadata:
  annotations:
    keelson.dev/record: "{\"revision\":1,\"id\":\"657584\",\"time\":\"2027-01-02T12:27:38.488Z\",\"user\":\"sandbox-admin\",\"source\":\"jobs\",\"message\":\"\",\"digest\":\"4dMLDyQyd3fV1A3h\"}"
  creationTimestamp: "2027-01-02T12:27:38Z"
  labels:
    keelson.dev/history: jobs
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:content: {}
        f:header: {}
      f:metadata:
        f:annotations:
          f:keelson.dev/record: {}
        f:labels:
          f:keelson.dev/history: {}
      f:type: {}
    manager: keelson
    operation: Apply
    time: "2027-01-02T12:27:38Z"
  name: keelson.jobs.v1.657584
  namespace: stored-project
  resourceVersion: "400"
  uid: 3c38f308-e337-4c78-907b-2c50c546db2d
type: keelson.dev/revision
