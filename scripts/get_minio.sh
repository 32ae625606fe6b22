#!/bin/sh
# Puts MinIO, the S3 server of the slow tests, and its client within reach, or says how to.
has() { command -v "$1" >/dev/null 2>&1; }

has minio && has mc && exit 0
if [ -d .tools/conda-meta ]; then verb=install; else verb=create; fi
for conda in micromamba mamba conda; do
    # Earlier releases ignore put-if-absent.
    has "$conda" && "$conda" "$verb" --yes --quiet --prefix "$PWD/.tools" --override-channels \
        --channel conda-forge 'minio-server>=2025' minio-client && exit 0
done
has brew && brew install minio minio-mc && exit 0
cat >&2 <<'TEXT'
The slow tests need MinIO (2025 or later) and its client. Install them with one of these:
    conda install -c conda-forge minio-server minio-client
    brew install minio minio-mc
TEXT
exit 1
