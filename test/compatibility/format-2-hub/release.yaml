apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2027-01-02T12:27:25Z"
  labels:
    kubernetes.io/metadata.name: stored-release
    name: stored-release
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          f:name: {}
      f:spec: {}
    manager: helm
    operation: Apply
    time: "2027-01-02T12:27:25Z"
  name: stored-release
  resourceVersion: "377"
  uid: 28b8870c-0481-4e56-a37f-6608558e846a
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
data:
  values: "{\"size\":\"large\"}"
  version: 1.0.0
kind: ConfigMap
metadata:
  creationTimestamp: "2027-01-02T12:27:26Z"
  labels:
    applyset.kubernetes.io/part-of: applyset-7b-bmBkdX5TLil485erH4MxcghwR5Dk8dqyubkgIU1w-v1
    keelson.dev/name: shop
    keelson.dev/namespace: stored-release
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:values: {}
        f:version: {}
      f:metadata:
        f:labels:
          f:applyset.kubernetes.io/part-of: {}
          f:keelson.dev/name: {}
          f:keelson.dev/namespace: {}
    manager: keelson
    operation: Apply
    time: "2027-01-02T12:27:31Z"
  name: shop
  namespace: stored-release
  resourceVersion: "391"
  uid: bbc3b89a-5a22-4319-91c6-8c1397cdac53
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
  creationTimestamp: "2027-01-02T12:27:26Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:helm.sh/hook: {}
    manager: helm
    operation: Apply
    time: "2027-01-02T12:27:26Z"
  name: shop-hook
  namespace: stored-release
  resourceVersion: "382"
  uid: 53bcb1ee-62f4-48cb-a473-e9dde4f33292
---
apiVersion: v1
data:
  inventory: H4sIAAAAAAAAA3VSyW7bMBD9FWHOpCOK2qiriyYI0DZoU9eIYRQUNbIYS6JMUlka+N8L2ingHHqZId682R7nDXbWzBNUsEfsnRkXDT4BgU47b+wrVG9gURnbOKg24f2knTYjVIyAbqACmaZMKCDg9YBQQRInBY0ZjZN7llRJUfF4IbLiAQjMDi1U4OTY1OaFymbQIxBwZrYqpLrOTBFbxIsYCAzonNwFWDZm8thErTVDdIP9AAQavUPnoYLVevjk18Xq9uGXXj53n4GAdstOWg+VtzMSMLNX5jTaDcred69w3BLo9aA9VCwmYLFH6TCs2hmzD4vC0oyt3n2R01WQARv6TroKM9JAA3JBuoC3xyMBh8qi/3kSKC9EnOU8ppwnnKaiqGmNcUzrumxZxlVd1CkQkJNeoT1ru4EnBiSYLYG9HpsA/TjVvGwboqMc0E0y6LeBj7MGaT8C7/wTtTNTIAS3JTDrU4+yFC1PspKmKhc0LZWgMkFB0yJjSVaXDDMOBOpa8boUkmYySWjKmaCCqZyWinFRqEaqjIeq/35pA4+/87uvrbnv7wp1N/g1EDDf0lf9vW2vJ3d7fRjqkGDxfAwXSnCRAAEuTlrscEQr/Tk0zn1PgglrGY/nC2019uFYgU2qObxMkcie+90+Ys9StGgjNv4xxudwJJfcRznG+SFigxsPZfrfnO3xL1tONakwAwAA
  version: Mg==
kind: Secret
metadata:
  annotations:
    applyset.kubernetes.io/additional-namespaces: ""
    applyset.kubernetes.io/contains-group-kinds: ConfigMap,Secret
    applyset.kubernetes.io/tooling: keelson/v2
    keelson.dev/deleted: "false"
    keelson.dev/members: "2"
    keelson.dev/updated: "2027-01-02T12:27:31.115Z"
  creationTimestamp: "2027-01-02T12:27:30Z"
  labels:
    applyset.kubernetes.io/id: applyset-7b-bmBkdX5TLil485erH4MxcghwR5Dk8dqyubkgIU1w-v1
    keelson.dev/inventory: shop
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
    time: "2027-01-02T12:27:30Z"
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
    time: "2027-01-02T12:27:31Z"
  name: keelson.shop
  namespace: stored-release
  resourceVersion: "394"
  uid: 67905630-3323-497b-be00-bb8f153cb7b4
type: keelson.dev/inventory
---
apiVersion: v1
data:
  content: H4sIAAAAAAAEA6WSP2/cMAzFvwtn+SpZss/Wmgzt0KX/llwGWqbP6ukkV5IvRQ7+7oWdtAkQIEu3BxB8JH98V0joMmigTtZUCVGUdSsL1XNTNHXZFlLxpi4J+2pfAQMTfCafQV8hdD/J5AT67go42R8Ukw0eNFwEMDhZ34OGr2QiZWBwpow9Zlw7PZ4JNKQxTLAwSDlaf7x9Lk6Y0kOIazP9xvPkqPgVvij17fbTjZg8LAt7Z95N8IM9fsbp/ZF/N7n8W1rs+I4Dgwu6mRJouB4g2Uc6gD6Aw3ikAyz/P7wYQzgBA/Q+ZMw2+LQSGcmdd2n8sFU1TJEK61NG59iq5+kYsSdYluWewYjpYwinBDrHmRiYEeP2kddcGby9rbdHSuuz04hlVeuB9n2pCBE5NlWLiIJqIXreKs4lirpuhJGlLCslGt4SllzKumtrLmveGPMK13WDBfoJ1fZV8slmeyHQd/cMDE7YWWezXele4TR39BIZsZNqpTLZNU/3DI4xzNOznj1e0Drs3Oa1MIjkCBOtPpEu9il3goFN359J6QFdooWBif1ms8o55XC2jxv2Fwokqe27qiRCoYZBtiXVtK9wwA4rZZSS5R5pELISxE2liNdD2TRmz0WP1A3rsQ82jyO5fl1++QMbve+HVAMAAA==
  header: eyJmb3JtYXQiOjEsInBhcnRzIjoxLCJzZWNyZXRzRGlnZXN0Ijoic2hhMjU2OmYzNzdlOGYwZGFiYTkyNTI5ODI1YzYyOTY0M2E5NTBkYmE2MTE3NDMyMWNiMTFjZWY4ZTBiNzNkYTBhM2VhOWEifQ==
kind: Secret
metadata:
  annotations:
    keelson.dev/record: "{\"revision\":1,\"id\":\"a4419c\",\"time\":\"2027-01-02T12:27:30.957Z\",\"user\":\"sandbox-admin\",\"source\":\"shop 1.0.0\",\"message\":\"adopted from Helm\",\"digest\":\"VXmDtX7VJZWiCwhF\",\"isChart\":true}"
  creationTimestamp: "2027-01-02T12:27:30Z"
  labels:
    keelson.dev/history: shop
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
    time: "2027-01-02T12:27:30Z"
  name: keelson.shop.v1.a4419c
  namespace: stored-release
  resourceVersion: "386"
  uid: c47c5488-0939-43a1-831f-930b8e2b3781
type: keelson.dev/revision
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZSVmJXL2lPQmY5SytnK1h3Tk5uQUFQa2VaRFE0ZTMwbGEwRElGc1JwWGpHT0xCc2JPeFF3dUkvNzV5R05ycGFuWjNWaXRGNEZ4Zkg1LzdkbklFZ1hNS1BxaE1GbUFCRTJzSi9oSFdyRlQ2T2FVRmwzdWFnZy9JUnQybTdUUnROSGVRajdvK2NsdTlUaHQ1TmtKdUJCWncvQzhQcEZTUmtoV2FTUUUraklYU21QTUdrWG5CcWFaZ2dkSllWd3A4ZUVNOVdVQXlYR3JETUtjYXAxaGpzLzRZdzQ2VzZnenF0T3lXRFJiZ2dpM2VqRHRrY0xna1cvQkZ4YmtGbXVZRng1b3E4SDk3QTNzelhoblkxaDduM0pDdWI0VFZNaWdXK1dKUEVOOGwzK1FtL2ZiNUZpTmVSVGR5TTBPOUtzcTVtSWVEbDM3dThIUTQySzZXajlrREM3cEpQdERSWEc0SXluWmtaTjlHdzRHOW1zdmJjVDlBMFhKeXdHR3ZlbURYakxwcU05M2V5OVZ5WWs5NXhJbTRMeExrYmRaTG0vWFo5U2JOQnlvTkZ3ZURTZmVCbmRqRndleFBlWlFsb3dVbisrRC80OUhBU2R4SFBoNDV2VDZ6OVhSV1pHVEl3L2Q3QW5RM0swb2N0cmNQTEpoSDRmMCtXczV1azNCaHI4TEhMQjErN294SHVscUZEbjlnd1FFUGV5L3JXWEZJUjVNaXlkUFBsNWpJY0hBZ2Jyb2orYXd6N2s4NEhRNDBHYjd5NlZKM3g2TkpsdVNQUVRJSzVPcEwyMG1lcmwvdldOQmJQMDEraGROTmd0bzVEdFA3MWZMNkF5K1Rndys1N0RzeVFiM1MyRmRodTBwYzQ4ZDNpYmd6TWNnb2ZOVlRjUytuS05zbFNCbWVMeVQvb25IWVBxVERnVXI2ci9WN3Vnd0V5UWZieVBEYmZQb0VGdVF5MWF6dWlEOTF0T2U3M1pibnVjaXgyNDRid2VtckJUdk1LOU5HUjFEc1VMZGtqamszL2FaSVJuTjg2Ymp6Mnp1MGJSdGM4OHh0MjY4Zk15SnJ4ZzNhK2N3L0VIRzd0dXNnMjRucUtaRml6VFkvOE9DNDNGQ3prMlBCMWxScDhLSFpiTWJpZjQwbldaV0UrZzNUNWxjLzZmcFl2SStQMzlnNXNkZ3lrZnFOSjBwS3FtTnhHVVMvY1RTamN3WTZ4VUxwa29uTnpYbW53RXE5eURMMUd6SFFWMnhtdlBtN2ZQUzgrYzI0N3hRaWhsTXMvaU9oZmgzMEhTNyttbE50aTBXanNic2NqODhpRVVOdHJjdG5qTWM0anV2Y21YL2YvTlFaTkl1VDhRVUxNaW0zSHhURDNORTBWckRBTUFJZjNpaUJCUVhXMlhldnE1K0x5dysxK2ZVSURlLzNHT3Y3alFrTElUVTI0cXI4eGpHalBHK3A3TXJzbXZDS2tqYlpXWEV0czY2S1RZbFRXbGNCTEtBN0tyU0o3VWRIRThLN0szejlMdmxsSmVvKzA3alVOSDNHK3FmYTMybDFISy9uZVczVU1ZMTlVZm0vOGU4aXQrTjVuVjdQK0JjWlZpYkZUeFVobEtiblQwRktEY1J6SVRranJCWnZTT2hhbHJST1FwT1V0STRmdnRhVGVkRi94NnJycFFwTTZxSnBXZEswV1ZKT3pSWG1XMUh3L1hOT2RTWk5CWlhDY1BvakFBRC8vKzZWcHN3bUJ3QUE=
kind: Secret
metadata:
  creationTimestamp: "2027-01-02T12:27:25Z"
  labels:
    modifiedAt: "1798892846"
    name: shop
    owner: keelson
    status: deployed
    version: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:labels:
          .: {}
          f:modifiedAt: {}
          f:name: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: Helm
    operation: Update
    time: "2027-01-02T12:27:26Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          f:owner: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:27:31Z"
  name: sh.helm.release.v1.shop.v1
  namespace: stored-release
  resourceVersion: "388"
  uid: 9543f265-e3e7-4b08-960f-cc88c408e57c
type: helm.sh/release.v1
---
apiVersion: v1
data:
  password: ZXhhbXBsZS1xb1I0NFRESUMxcG4=
kind: Secret
metadata:
  creationTimestamp: "2027-01-02T12:27:26Z"
  labels:
    applyset.kubernetes.io/part-of: applyset-7b-bmBkdX5TLil485erH4MxcghwR5Dk8dqyubkgIU1w-v1
    keelson.dev/name: shop
    keelson.dev/namespace: stored-release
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
    time: "2027-01-02T12:27:31Z"
  name: shop
  namespace: stored-release
  resourceVersion: "392"
  uid: 889f3258-4c69-48c9-a2e9-475125b81e53
type: Opaque
