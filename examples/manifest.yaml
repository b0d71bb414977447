apiVersion: keelson.dev/v1alpha1
kind: Manifest
metadata:
  name: shop
spec:
  source:
    configMap: { name: shop-source }
