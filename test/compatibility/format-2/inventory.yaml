apiVersion: v1
data:
  inventory: H4sIAAAAAAAAA51U23LbNhD9Fc0+YxMABEFQb7Fdx724depYzmU0HlwWMiOKZEXSturRv3dAOaMk7VNflgR4zi52eQ6eYbVtxw7msCaq+7Z5FegBGPTktzTcVAHmkJPJOFmDOo8GlQkCjck8cq18mUutuI7AwHbVgrZ91TYw/wwPAtgh2K7rXx+X//6wZLCumpBYp20Tq9Wl7YDB9XQEYHBGXd3uNtSkxVUq0Q/UDIu2Hjd0WttqA+y/mdeDHSiO9TUNqUpjN9R31lMqFSjasU6o///2kjOl820T0al76cuwzhOorQMweCSXCHaw2NYBObADtIhmpTdyUGtg0NDjS1wyGKtpFDZGUbjSoFc2RyWdx1J7j04ELbk3znkPDPIscBtIYFQmoLJSoCmyHF3hBIkiD07nwMCI3HrHLapoOCoZBZbGlFgEYUtvjaKMgEFRlEJ66TDqQqIqtEFHmUHBdcm5s8F6CQwyp0hzK9AHTaiENFiG3KApbCasU5FrAwyUzWwphcLCRInKK40ucI3C5pktePB5SDooC/LGyQxJBY5K2IjWhBxdJrUi5T23PA0mVCvqhzSbdx/OL87eflz1P4k/frE3KUl2Ey9O7he/Pb270G+Ktk9bp5d1f/730+Vu9/jneFoDa8a6ZrAb779cFYs8NnfXZ7flAhjo83Dya5adF+6u3n05+QQMyAzrj+3bzD99ur37+cMk0y317bj19I3Oc1mkvyBTv7nOvtbItZg25BRVIq+ooa0dDrwJNQXJju9TEElV7UA9zD8/Q01xgPkztBHmioGt6/aRAsyH7Uj7pBkKFE52CTKZ9WiWV5O/XqT6+qDDviMPcyjWVxwbDCP+5X+/vU0S3FDf2xXBHIZ7mnVbeqjasZ+lZ2p11sbZMfW3WWfpCP2sGmC/Z8+wpt37dvLXUfJL9n0bCZiwcdtu3tOmq+1Ah46+B/If+z3wEvVhMn+fkD7dAGlYSwbdlmL1NI3ucICGHnGqbx3VE9x26bZLXtt/veYm+OS+/X65/wdRCYVXEwUAAA==
  version: Mg==
kind: Secret
metadata:
  annotations:
    applyset.kubernetes.io/additional-namespaces: ""
    applyset.kubernetes.io/contains-group-kinds: ConfigMap,Deployment.apps,PersistentVolumeClaim,Secret,StatefulSet.apps
    applyset.kubernetes.io/tooling: keelson/v2
    keelson.dev/deleted: "false"
    keelson.dev/members: "7"
    keelson.dev/updated: "2026-12-29T06:25:34.486Z"
  creationTimestamp: "2026-12-29T06:25:33Z"
  labels:
    applyset.kubernetes.io/id: applyset-8emoXRJ3mojNkP78thodupqPU8ehf56mkAz8_T42C4g-v1
    keelson.dev/inventory: bank
  name: keelson.bank
  namespace: default
  resourceVersion: "608"
  uid: 5e830ea8-65f8-48d1-883c-064c9526406f
type: keelson.dev/inventory
