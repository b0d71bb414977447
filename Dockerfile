# Untested: no container engine has built this image. See docs/installing.md.
FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm run build

# Both are single files that need no library.
FROM mambaorg/micromamba:2 AS renderers
RUN micromamba install --yes --name base --override-channels --channel conda-forge \
    kubernetes-helm==4.2.0 kustomize==5.8.1

# The command is a bundle, and needs no node_modules.
FROM node:24-slim
COPY --from=build /source/package.json /source/LICENSE /opt/keelson/
COPY --from=build /source/dist/bin /opt/keelson/bin
COPY --from=renderers --chown=0:0 /opt/conda/bin/helm /opt/conda/bin/kustomize /usr/local/bin/
RUN ln -s /opt/keelson/bin/keelson.js /usr/local/bin/keelson
# As numbers, since for runAsNonRoot the kubelet cannot tell that a name is not root.
USER 1000:1000
ENTRYPOINT ["keelson"]
CMD ["--help"]
