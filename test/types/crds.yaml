apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: gadgets.types.example.com }
spec:
  group: types.example.com
  scope: Namespaced
  names: { kind: Gadget, plural: gadgets }
  versions:
    - name: v1alpha1
      served: false
      storage: false
      schema: { openAPIV3Schema: { type: object } }
    - name: v2beta1
      served: true
      storage: false
      deprecated: true
      deprecationWarning: Use v1 */ instead
      schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } }
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: "A gadget. */ export const injected = 1; /*"
          type: object
          required: [spec]
          properties:
            apiVersion: { type: string }
            metadata: { type: object }
            spec:
              type: object
              required: [size]
              oneOf: [{ required: [mode] }, { required: [port] }]
              properties:
                size: { type: integer, description: "Such as */5.\n@internal\n\u202e\e[31m" }
                mode: { type: string, nullable: true, enum: [fast, 'a"b\', null] }
                port:
                  x-kubernetes-int-or-string: true
                  anyOf: [{ type: integer }, { type: string }]
                levels: { type: array, items: { type: integer, enum: [1, -2, "3"] } }
                parts:
                  type: object
                  additionalProperties: { type: object, properties: { "on": { type: boolean } } }
                anything: { x-kubernetes-preserve-unknown-fields: true }
                values:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties: { known: { type: string } }
                template:
                  type: object
                  x-kubernetes-embedded-resource: true
                  x-kubernetes-preserve-unknown-fields: true
                empty: { type: object }
                "a.b/c-d": { type: string }
                '"; x': { type: string }
                class: { type: string }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: no-crd }
