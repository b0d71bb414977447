apiVersion: v1
data:
  size: "2"
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T22:48:21Z"
  labels:
    applyset.kubernetes.io/part-of: applyset-4I2oKlsGwbRMT_ezCQ6v0XFE6JleEnxWjyWeHrPqHG4-v1
    keelson.dev/name: archive
    keelson.dev/namespace: default
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:size: {}
      f:metadata:
        f:labels:
          f:applyset.kubernetes.io/part-of: {}
          f:keelson.dev/name: {}
          f:keelson.dev/namespace: {}
    manager: keelson
    operation: Apply
    time: "2026-12-31T22:48:21Z"
  name: archive
  namespace: default
  resourceVersion: "230"
  uid: 5ba9d608-f78f-4018-903d-12ae814ab472
---
apiVersion: v1
data:
  password: YXQxU1lFamdoMmlp
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T22:48:21Z"
  labels:
    applyset.kubernetes.io/part-of: applyset-4I2oKlsGwbRMT_ezCQ6v0XFE6JleEnxWjyWeHrPqHG4-v1
    keelson.dev/name: archive
    keelson.dev/namespace: default
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:password: {}
      f:metadata:
        f:labels:
          f:applyset.kubernetes.io/part-of: {}
          f:keelson.dev/name: {}
          f:keelson.dev/namespace: {}
    manager: keelson
    operation: Apply
    time: "2026-12-31T22:48:21Z"
  name: archive
  namespace: default
  resourceVersion: "229"
  uid: d467bd38-1669-47a5-bba6-5a775a558869
type: Opaque
---
apiVersion: v1
data:
  inventory: H4sIAAAAAAAAA6WS3WvbMBDA/5Vwz1Kw/CHLfispo1A6SruNrSGUs3V21DiWK9lpmtL/fSjJRl82Bns5jvv83ccbtM5OA5SwIeq87eeadsBgbfxo3SuUb+Cotk57KJdB3xlvbA+lYGA0lKAS1LoGBqPZEpQQR7HkIuaJ+BLHZarKWMyFSh6AweTJQQkee13ZPUe9NT0w8HZydUj1azvMxDyaR8BgS95jG8yNcX4EBtq05MfQ8sJyc8D7l8PT9fOnqxYYGL9YoxuhHN1EDOw01vaIc0XYjetXeGcf4eMzfENYa/w7vEzlf8B/5I4OT9ntpX6UfKEevL37J+4Vg85szQiliN4ZeKodjV+P9IiFSkhWXMu84mklEq6EqIOQSDlFdRMDAxzMN3KnwZewE8CCWDHYmF4H0/2xJjBY2L4x7Q0OwdvjlvyAYbglaGpw6o5XOGvniOBEV6/NjkKrs7ZiMJljbZ3KvNKJ4kLKgqc5ZryqUPIM8zzDLFNKFsAgq7DQMlK8yVXD00goXkSJ5iJGUiLFKs3jUPXXLpewkQ3qu++26rrrx/3nG2DwY4uXt8+iW08Xi+/tToUER6cLfdhAHIeOcRIFf0s9ORxPrn7qOhZEGM6OdPr5xlAX3h/EUOvn/TArspeu3czECxYNuZnoD9aO8vhiv2P3Uu8O9o+hq/efEx2Je3kDAAA=
  version: Mg==
kind: Secret
metadata:
  annotations:
    applyset.kubernetes.io/additional-namespaces: ""
    applyset.kubernetes.io/contains-group-kinds: ConfigMap,Secret
    applyset.kubernetes.io/tooling: keelson/v2
    keelson.dev/deleted: "false"
    keelson.dev/members: "2"
    keelson.dev/updated: "2026-12-31T22:48:21.780Z"
  creationTimestamp: "2026-12-31T22:48:21Z"
  labels:
    applyset.kubernetes.io/id: applyset-4I2oKlsGwbRMT_ezCQ6v0XFE6JleEnxWjyWeHrPqHG4-v1
    keelson.dev/inventory: archive
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:version: {}
      f:metadata:
        f:annotations:
          f:applyset.kubernetes.io/additional-namespaces: {}
          f:applyset.kubernetes.io/contains-group-kinds: {}
          f:applyset.kubernetes.io/tooling: {}
          f:keelson.dev/deleted: {}
          f:keelson.dev/members: {}
        f:labels:
          f:applyset.kubernetes.io/id: {}
          f:keelson.dev/inventory: {}
      f:type: {}
    manager: keelson
    operation: Apply
    time: "2026-12-31T22:48:21Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:inventory: {}
      f:metadata:
        f:annotations:
          f:keelson.dev/updated: {}
    manager: keelson
    operation: Update
    time: "2026-12-31T22:48:21Z"
  name: keelson.archive
  namespace: default
  resourceVersion: "232"
  uid: aa983e6b-d67b-4b13-811c-8116ae7e0cf2
type: keelson.dev/inventory
---
apiVersion: v1
data:
  content: H4sIAAAAAAAEA61SO2/cMAz+L5ztqyVLfq3tECDoUDTtUmSgZOqs2icZknwBcvB/L+Rc2q1duhH4SH4P8gYRlwQDNKbpKjaacuy4KgXWokSSusS67XXPe80lgwK0d4lcguEGXv0knSIMP26Aq/1OIVrvYIBrbpytG2GAr6QDJSjgQglHTJgnHV4IBsCgJ3sl2AuIKVh3/nTHV4zxxYc8T1+wWh6fvqnYPMG+F3+h+uidsefPuP6T7V1HtK9ZB/svi8vJ+xkKQOd8wmS9i9nrRMvlFKcPBzrAGqgMflkU6jnTwruWOQcH+/5cwITxwfs5wpDCRgXoCcOR+D23OPns8fo7cHaqThUUMNozxXzMUTFUJNCwlqTCrtM145I3vDNdh0Yg66URlZCSmZpIVnUlqDEM+8aIhjBvx2Wjw8FbSmwvQOOKyi422Tdk3hT9OTs71SL7X23+iecCzsFv673eHF7RLqgWymBeFsYDy+UWk7/Y1yM1GCBOyGUzUE39qCQnQiaMqXtODbUSDSqUQgtR8xbJsFoyqrQUVDWGd51uKzYiKZMf68WmaaJlPEh/AQ/gp2/tAgAA
  header: eyJmb3JtYXQiOjEsInBhcnRzIjoxLCJzZWNyZXRzRGlnZXN0Ijoic2hhMjU2OjYyM2JhODVhODhkY2ZmNzE5NTM0ZTIzMjNjZTFjZmE0ZDZmZmI4N2JkNWQwNjIzY2ZhZDU4YTk4YzYwMmVjNDkifQ==
kind: Secret
metadata:
  annotations:
    keelson.dev/record: "{\"revision\":1,\"id\":\"83addc\",\"time\":\"2026-12-31T22:48:21.183Z\",\"user\":\"sandbox-admin\",\"source\":\"shop 1.0.0\",\"message\":\"first\",\"digest\":\"8Ao-izaSwzjKqFHg\",\"isChart\":true}"
  creationTimestamp: "2026-12-31T22:48:21Z"
  labels:
    keelson.dev/history: archive
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:content: {}
        f:header: {}
      f:metadata:
        f:annotations:
          f:keelson.dev/record: {}
        f:labels:
          f:keelson.dev/history: {}
      f:type: {}
    manager: keelson
    operation: Apply
    time: "2026-12-31T22:48:21Z"
  name: keelson.archive.v1.83addc
  namespace: default
  resourceVersion: "221"
  uid: 5fe10e3a-82ce-47e2-9b58-854a35c09bda
type: keelson.dev/revision
---
apiVersion: v1
data:
  content: H4sIAAAAAAAEA61STWvcMBD9L3OWt5YsaW1f00IvPQUKpeQwkkdrxV7LSPIGsvi/FzlJe2svvQ085n3N3CHhnKGHruk0kTVVjU5XshOqMoPWlVZDK61sGyMsMLBhybRk6O8QzDPZnKD/eQdc/XeKyYcFerhxYDD5ZYAeHslGysDgShkHzFg2F7wS9IDRjv5GsDNIOfrl8vkdXzGllxDLPmb++OPL82UU3sO+s79IPYTF+cs3XP+p9uEj+dfiQ/wX4moMYQIGuCwhY/ZhSSXrSPP1lMZPB9rDGqmKYZ4N2qnIwoeXqRQH+/7EYMT0NYQpQZ/jRgzsiPFo/L23NIaS8fa7cH6qTzUwGPyFUjnmYDgakuj4mZTBtrUNF0po0bq2RSeRd8rJWirFXUOk6qaWpB3HTjupCQs7zhsdCd5aEjsDiysaP/vs35BpM/Tn7PzUyJJ/9eUnnhhcYtjW93lb8IZ+RjNTAQtZHA6sjFvK4epfj9aghzSiULqnhrrBKEGEXDrXdII0nRU6NKiklbIRZyTHG8WptkpSrZ1oW3uu+YBkXHmsF5/HkebhEP0FuuCkA+0CAAA=
  header: eyJmb3JtYXQiOjEsInBhcnRzIjoxLCJzZWNyZXRzRGlnZXN0Ijoic2hhMjU2OjQ0MGQzZmE0MTUzNTM1YjNlOTAyNTM5NjMyYjVjZDJiYjU1ZjcwMWE2ZTQ3YzI5YjZjOTA4ZDM3MTIzZjlhNzUifQ==
kind: Secret
metadata:
  annotations:
    keelson.dev/record: "{\"revision\":2,\"id\":\"feacda\",\"time\":\"2026-12-31T22:48:21.646Z\",\"user\":\"sandbox-admin\",\"source\":\"shop 1.0.0\",\"message\":\"\",\"digest\":\"0zj5PDd_6-C8ZsoR\",\"isChart\":true}"
  creationTimestamp: "2026-12-31T22:48:21Z"
  labels:
    keelson.dev/history: archive
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:content: {}
        f:header: {}
      f:metadata:
        f:annotations:
          f:keelson.dev/record: {}
        f:labels:
          f:keelson.dev/history: {}
      f:type: {}
    manager: keelson
    operation: Apply
    time: "2026-12-31T22:48:21Z"
  name: keelson.archive.v2.feacda
  namespace: default
  resourceVersion: "227"
  uid: b484df15-cea2-4253-b39c-1384710dfcad
type: keelson.dev/revision
