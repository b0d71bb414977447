apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sites.example.com
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Site, plural: sites }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: State, type: string, jsonPath: .status.state }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [text]
              properties:
                text: { type: string }
                replicas: { type: integer, minimum: 0, default: 1 }
            status: { type: object, x-kubernetes-preserve-unknown-fields: true }
