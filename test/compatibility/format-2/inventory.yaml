apiVersion: v1
data:
  inventory: H4sIAAAAAAAAA51U227bOBD9FWOeyVYiKZLyW5M0TXc32LZpnLSFEfAydFTLoqBLHG/gf19QTuG03ad9GZHUOTPDgzN8glUXxxbmsEas+9i88vgABHp0HQ7XlYc5eK6MDkJRK0JORS4s1Sa3VOZohVTcOlsCAdNWC+z6KjYw/wYPOZBDMG3bvz5uf/+xJLCuGp9Yp7EJ1erStEDgamoBCJxhW8fdBpu0+ZBK9AM2wyLW4wZPa1NtgPw382owA4axvsIhVWnMBvvWOEylPAYz1gn1/1fPOVM6F5tArbhnrvTrIoFi7YHAFm0imMHQWHuaATlAVdAruWGDWAOBBrfPcUlgrCYpuAqWaReozEpDReEstVnhaEDFi1wVBctS5jLLUDDMaKmzBMsFLS1XVCEKaUqnAjNJa+90HnhJmTaBCslKagzmtMgyzFkolbYSCHDGM+6VpQxNQYVyGbVeSmqDCJaXRealAgI2M6wUDKnXwVKR25warSRVwqTuNHM2FeW5CwVXSHmBSEVQBdUoPEXnlEZlygyTcXTJytJLTbXTjoqUSIci0IJpyYULKGRIwvhqhf2QtPl4e35x9u7Lqn+b//2HuU5m4tfh4uR+8dfjxwv5RsU+HZ1e1v35P4+Xu93203haA2nGuiawG++/f1CLIjR3V2c35QIIyHN/8ifn58re1bvvJ1+BAOph/SW+4+7x683d+9vJph32cewcvvA5Y0k3xpIsTIofNZjMpwM2RZ7IK2ywM8OBN6GmwMhxPYU8uSoO2MP82xPUGAaYP0EMMBcETF3HLXqYD92I++QZ9OhPdgkyDetxWF5N8/Vs1dcHH77sgRHYYN+bFcIchnuctR0+VHHsZ+mb7jeLYXbM9zLVLNXtZ9UA+z15gjXuPsdpqI4+X5Kfe0/AhA1d3HzGTVubAQ/X+BmY/XrJAy9RH6aJ7xPSpbFPCi0JtB2G6nHS69BAg1ua6h8esel8mq39frn/F51WuT3xBAAA
  version: Mg==
kind: Secret
metadata:
  annotations:
    applyset.kubernetes.io/additional-namespaces: ""
    applyset.kubernetes.io/contains-group-kinds: ConfigMap,Deployment.apps,PersistentVolumeClaim,Secret,StatefulSet.apps
    applyset.kubernetes.io/tooling: keelson/v2
    keelson.dev/deleted: "false"
    keelson.dev/members: "7"
    keelson.dev/updated: "2026-12-29T05:54:51.151Z"
  creationTimestamp: "2026-12-29T05:54:45Z"
  labels:
    applyset.kubernetes.io/id: applyset-8emoXRJ3mojNkP78thodupqPU8ehf56mkAz8_T42C4g-v1
    keelson.dev/inventory: bank
  name: keelson.bank
  namespace: default
  resourceVersion: "309"
  uid: d37a8f47-b4f1-414b-8a1b-61eb4673bcb9
type: keelson.dev/inventory
