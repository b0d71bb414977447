resources: [migrate.yaml, web.yaml]
configMapGenerator:
  - name: settings
    literals: [CURRENCY=EUR]
