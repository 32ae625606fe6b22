# From the top of the checkout:  docker build -f deploy/Dockerfile --target full -t zooserve .
# The targets are full, lite and tf-serving.

FROM python:3.11-slim AS source
WORKDIR /src
COPY . .
RUN python -m venv /opt/zooserve

FROM source AS build-lite
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/zooserve/bin/pip install --constraint constraints.txt ./deploy/lite

FROM source AS build-full
# For GPU workers:  --build-arg 'EXTRA_PACKAGES=tensorflow[and-cuda]'
ARG EXTRA_PACKAGES=""
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/zooserve/bin/pip install --constraint constraints.txt . $EXTRA_PACKAGES

FROM python:3.11-slim AS runtime
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/zooserve zooserve \
    && install --directory --owner zooserve --group zooserve /var/lib/zooserve /zoo /bundle \
        /keys/admin /keys/api /keys/grafana /keys/ray /keys/redis
ENV PATH=/opt/zooserve/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    ZOOSERVE_HOME=/var/lib/zooserve \
    ZOOSERVE_HOST=0.0.0.0 \
    ZOOSERVE_PORT=8500 \
    ZOOSERVE_HTTP_PORT=8501
COPY --chmod=755 deploy/probe.py /usr/local/bin/probe
WORKDIR /var/lib/zooserve
EXPOSE 8500 8501
HEALTHCHECK --interval=10s --start-period=10m CMD probe $ZOOSERVE_HTTP_PORT /readyz
ENTRYPOINT ["zooserve"]

FROM runtime AS lite
COPY --from=build-lite /opt/zooserve /opt/zooserve
USER 10001:10001
CMD ["serve", "--edge", "--zoo", "/bundle"]

FROM runtime AS installed
COPY --from=build-full /opt/zooserve /opt/zooserve
# KubeRay's init container may call `ray` from a login shell, which resets PATH.
RUN ln -s /opt/zooserve/bin/ray /usr/local/bin/ray
USER 10001:10001

# Takes the flags of TensorFlow Serving's image, and its MODEL_NAME and MODEL_BASE_PATH.
FROM installed AS tf-serving
# Its flags may move any port, so like that image it has no health check.
HEALTHCHECK NONE
ENTRYPOINT ["zooserve", "tf-serving"]

FROM installed AS full
CMD ["serve"]
