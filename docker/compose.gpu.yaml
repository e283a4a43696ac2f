# Overrides compose.yaml. Needs NVIDIA's container toolkit on the host.
services:
  filterd:
    image: filterd:gpu
    build:
      context: ..
      target: gpu
    environment:
      # The replicas share the cards: two of these and their CUDA contexts fit 6 GB. Raise it on a larger card.
      FILTERD_GPU_MEMORY_MB: "2304"
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu, compute, video]
