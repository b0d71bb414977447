apiVersion: keelson.dev/v1alpha1
kind: Fleet
metadata: { name: shop, namespace: platform }
spec:
  clusters: { matchLabels: { env: prod } }
  template:
    source: { configMap: { name: shop } }
    targetNamespace: shop
    createNamespace: true
  rollout: { waves: [1, 25%, 100%], soak: 10s, rollback: true }
