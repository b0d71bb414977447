apiVersion: keelson.dev/v1alpha1
kind: Project
metadata: {name: platform}
spec:
  environments:
    prod: {contexts: [sandbox]}
  sets:
    - {name: jobs, namespace: stored-project, source: {path: jobs}, hooks: true, deletion: Orphan}
