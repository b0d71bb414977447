apiVersion: v1
entries:
  shop:
  - apiVersion: v2
    created: "2027-01-02T12:27:06.723436592Z"
    digest: 00805e3844ca106215b30744d44e4cbdd36c2c69566cc0ae76cd25a433f5f090
    name: shop
    urls:
    - shop-1.1.0.tgz
    version: 1.1.0
  - apiVersion: v2
    created: "2027-01-02T12:27:06.723243232Z"
    digest: 87d80c9c269b380189c9bae9e7f42dcd51cf9f554f6d4e1a75bd291ee15ce0bc
    name: shop
    urls:
    - shop-1.0.0.tgz
    version: 1.0.0
generated: "2027-01-02T12:27:06.704343929Z"
