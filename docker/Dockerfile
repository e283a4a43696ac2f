# From the repository's root:  docker build -f docker/Dockerfile --target gpu -t filterd:gpu .   (or cpu)
# Both targets install the .deb, so the libraries that they need are worked out from the binary.

FROM nvidia/cuda:13.0.1-devel-ubuntu24.04 AS toolkit

FROM debian:12-slim AS source
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
COPY . .

FROM source AS build-cpu
RUN make deb CUDA=0

FROM source AS build-gpu
COPY --from=toolkit /usr/local/cuda-13.0 /usr/local/cuda
RUN make deb CUDA=1

FROM debian:12-slim AS runtime
ENV FILTERD_HOST=0.0.0.0 FILTERD_PORT=8080
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=3s --start-period=60s \
    CMD curl -fsS --noproxy '*' -o /dev/null "http://127.0.0.1:$FILTERD_PORT/readyz"
ENTRYPOINT ["filterd"]

FROM runtime AS cpu
COPY --from=build-cpu /src/build/*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends curl /tmp/*.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/*.deb
USER 65532:65532

# The CUDA runtime is linked statically, and NVIDIA's container toolkit mounts the driver.
FROM runtime AS gpu
COPY --from=build-gpu /src/build/*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends curl /tmp/*.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/*.deb
# Without a GPU this image fails with the cause, rather than serving slowly.
ENV FILTERD_BACKEND=cuda NVIDIA_DRIVER_CAPABILITIES=compute,video
# GKE mounts the driver here, and leaves finding it to the image.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/nvidia/lib
USER 65532:65532
