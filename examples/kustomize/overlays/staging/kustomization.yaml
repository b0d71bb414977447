resources: [../../base]
namespace: shop-staging
nameSuffix: -staging
images:
  - { name: registry.example/shop, newTag: v1 }
  - { name: registry.example/shop-migrate, newTag: v1 }
