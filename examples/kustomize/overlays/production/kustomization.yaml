resources: [../../base]
namespace: shop
replicas: [{ name: web, count: 3 }]
images:
  - { name: registry.example/shop, newTag: v1 }
  - { name: registry.example/shop-migrate, newTag: v1 }
