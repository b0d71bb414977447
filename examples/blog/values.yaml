image: registry.example/blog
tag: "1.0"
replicas: 2
podAnnotations: {}
