apiVersion: example.com/v1
kind: Site
metadata:
  name: blog
spec:
  host: blog.example.com
  pages: blog-pages
  replicas: 2
