# No namespace: each pull request gives its own with -n.
resources: [../../base]
images:
  - { name: registry.example/shop, newTag: v1 }
  - { name: registry.example/shop-migrate, newTag: v1 }
