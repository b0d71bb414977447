apiVersion: v1
data:
  inventory: H4sIAAAAAAAAA21T207jMBD9l3m2S2I7idM3oOzSSsCCYJGKEPJlXELbOCTpQhfx76tJy8JK++CxPT5z5pKTN1i0cdPAGJaIqy7WI4+/gIFpqp/YdlWsYXwHv9KdC197rMnZjZa6G1XxYHgZjDW9e9zd8dWsmxWOXFwf7EObjk73DJZV7Yny3Kyxa4xDYHC86fq4vsIublqHEwxVXfWUmsFxrEO1ODMNMJhFCwxuK7/AHhhMsFnF7Rrrnnjrv3zju3qzWrHBgMdgNiuC/+/UPcbmI5iKGu4MXoYU3ehLH8BgiQ3FrKtFa3oq+4UWWiLYVENTeaZ0odKS54XIuRLScxMyyzF1IRdKZjr3wKBMjdYoPM+V91wFH7hFX3LMCp0oURqb0NSCKTB453ihneWqLCTXITE8NXlmdKKkzEtgkOhUJE4obo0NXElZcCvKwA3KVHhhyyQTwEDbYFwmHc9kLriyScJNaQXXqBOps+CCdMBApKrMHBYcc5VzpcrAy0JZrtH7QiZWhUxTx75aYNdT05NXs/3+cPL0cHOybeaCvtHh1GSXv+eJFPjQnkga1GQ+ucX4fPM8TefzMz/0Z5PT2bY+nF5/O0tNRZO5mLeTH7E9z9v10eVVQq7L8/l2eqqOVPc4jS/XM0re7qXyRaJCSqpe0kSESgabDjYnmwmKW2CNrel3IYNAUrbfUpaSEGKPHYzv3sC1aHr0MO7bDb6zN1JNVdPjXoH/qIMAS8TmE/4ULYzhOBKkRwLsSBqsfXcxlDyLdrT7a/aKPPjQFimqNi+m+qzg/v0PSzILsKsDAAA=
  version: MQ==
kind: Secret
metadata:
  annotations:
    applyset.kubernetes.io/additional-namespaces: shop
    applyset.kubernetes.io/contains-group-kinds: ConfigMap,CustomResourceDefinition.apiextensions.k8s.io,Deployment.apps,Job.batch,Namespace,Widget.example.com
    applyset.kubernetes.io/tooling: keelson/v1
    keelson.dev/members: "6"
    keelson.dev/updated: "2026-12-25T14:36:54.289Z"
  creationTimestamp: "2026-12-25T14:36:52Z"
  labels:
    applyset.kubernetes.io/id: applyset-jgH4ZCV80pKGkstruZD9lEzgJRZIn3FkoSsCMVEEspY-v1
    keelson.dev/inventory: shop
  name: keelson.shop
  namespace: default
  resourceVersion: "266"
  uid: 571d5c1f-e3ec-4836-9caf-81d473d3ab8f
type: keelson.dev/inventory
