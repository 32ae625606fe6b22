#!/bin/sh
# Puts the programs that check compose.yaml and the chart within reach, or says how to.
has() { command -v "$1" >/dev/null 2>&1; }
packages="kubernetes-helm kubernetes-server kubernetes-client etcd docker-compose prometheus wget"

has helm && has kube-apiserver && has kubectl && has etcd && has docker-compose &&
    has prometheus && has wget && exit 0
if [ -d .tools/conda-meta ]; then verb=install; else verb=create; fi
for conda in micromamba mamba conda; do
    # shellcheck disable=SC2086
    has "$conda" && "$conda" "$verb" --yes --quiet --prefix "$PWD/.tools" --override-channels \
        --channel conda-forge $packages && exit 0
done
cat >&2 <<TEXT
The slow tests need Helm, Docker Compose, Prometheus and a Kubernetes API server. Install them with:
    conda install -c conda-forge $packages
TEXT
exit 1
