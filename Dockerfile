# docker build --target cpu|cuda|jetson --tag swath .
# The Jetson base must hold the TensorRT, torch and torchvision of the board's JetPack. NVIDIA's
# PyTorch images do; put the name of NVIDIA's container registry in front.
ARG JETSON_BASE=nvidia/pytorch:25.10-py3

FROM python:3.13-slim-bookworm AS cpu
RUN --mount=type=bind,target=/src \
    python3 -m venv /opt/swath \
    && /opt/swath/bin/pip install --no-cache-dir /src \
    && install -d -o 10001 -g 10001 /var/cache/swath
ENV PATH=/opt/swath/bin:$PATH HOME=/var/cache/swath NUMBA_CACHE_DIR=/var/cache/swath/numba \
    SWATH_CACHE_DIR=/var/cache/swath SWATH_LISTEN=0.0.0.0:50051 SWATH_METRICS_LISTEN=0.0.0.0:9464
USER 10001:10001
VOLUME /var/cache/swath
EXPOSE 50051 9464
HEALTHCHECK --interval=10s --start-period=2m CMD ["python", "-m", "swath.server.probe"]
ENTRYPOINT ["swath"]
CMD ["serve"]

# Needs driver 580 or later. The wheels of torch and TensorRT bring CUDA's libraries.
FROM nvidia/cuda:13.0.2-base-ubuntu24.04 AS cuda
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && rm -rf /var/lib/apt/lists/*
RUN --mount=type=bind,target=/src \
    python3 -m venv /opt/swath \
    && /opt/swath/bin/pip install --no-cache-dir "/src[tensorrt]" \
    && install -d -o 10001 -g 10001 /var/cache/swath
ENV PATH=/opt/swath/bin:$PATH HOME=/var/cache/swath NUMBA_CACHE_DIR=/var/cache/swath/numba \
    SWATH_CACHE_DIR=/var/cache/swath SWATH_LISTEN=0.0.0.0:50051 SWATH_METRICS_LISTEN=0.0.0.0:9464 \
    SWATH_DEVICE=cuda USER=swath
USER 10001:10001
VOLUME /var/cache/swath
EXPOSE 50051 9464
HEALTHCHECK --interval=10s --start-period=20m CMD ["python", "-m", "swath.server.probe"]
ENTRYPOINT ["swath"]
CMD ["serve"]

FROM ${JETSON_BASE} AS jetson
# The base's own packages stay visible, and its pins must not hold swath's back.
RUN --mount=type=bind,target=/src \
    python3 -m venv --system-site-packages /opt/swath \
    && PIP_CONSTRAINT="" /opt/swath/bin/pip install --no-cache-dir /src \
    && install -d -o 10001 -g 10001 /var/cache/swath
ENV PATH=/opt/swath/bin:$PATH HOME=/var/cache/swath NUMBA_CACHE_DIR=/var/cache/swath/numba \
    SWATH_CACHE_DIR=/var/cache/swath SWATH_LISTEN=0.0.0.0:50051 SWATH_METRICS_LISTEN=0.0.0.0:9464 \
    SWATH_DEVICE=cuda USER=swath
USER 10001:10001
VOLUME /var/cache/swath
EXPOSE 50051 9464
HEALTHCHECK --interval=10s --start-period=40m CMD ["python", "-m", "swath.server.probe"]
ENTRYPOINT ["swath"]
CMD ["serve"]

FROM cpu AS default
