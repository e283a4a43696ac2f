# Replicas behind HAProxy on localhost:8080. Add -f compose.gpu.yaml to run them on a GPU.
services:
  filterd:
    image: filterd:cpu
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: cpu
    environment:
      # Without a value, a variable is passed on from your shell when it is set there.
      FILTERD_TOKEN:
      FILTERD_CORS_ORIGIN:
      FILTERD_DRAIN_DELAY: "2" # Longer than haproxy.cfg takes to notice that /readyz fails.
    stop_grace_period: 20s # Longer than the drain delay and the drain timeout together.
    deploy:
      replicas: 2
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local # Rotates; there is a line for every request.

  haproxy:
    image: haproxy:3.2
    depends_on:
      filterd:
        condition: service_healthy
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
