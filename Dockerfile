# No container engine has built this image. docs/guides/install-the-controller.md says how its steps were tried.
FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm run build

# Each is a single file that needs no library. Some come writable by their group, which will be
# root's, and an arbitrary UID is in that group.
FROM mambaorg/micromamba:2 AS renderers
RUN micromamba install --yes --name base --override-channels --channel conda-forge \
    kubernetes-helm==4.2.0 kustomize==5.8.1 go-sops==3.13.1 \
    && chmod 755 /opt/conda/bin/helm /opt/conda/bin/kustomize /opt/conda/bin/sops

# The command is a bundle, and needs no node_modules.
FROM node:24-slim
# ssh needs nss_wrapper under a UID that has no account. tini reaps what a killed git leaves.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates git libnss-wrapper openssh-client tini \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/package.json /source/LICENSE /opt/keelson/
COPY --from=build /source/dist/bin /opt/keelson/bin
COPY --from=renderers --chown=0:0 /opt/conda/bin/helm /opt/conda/bin/kustomize /opt/conda/bin/sops /usr/local/bin/
RUN ln -s /opt/keelson/bin/keelson.js /usr/local/bin/keelson
# As numbers, since for runAsNonRoot the kubelet cannot tell that a name is not root.
USER 1000:1000
ENTRYPOINT ["tini", "--", "keelson"]
CMD ["--help"]
