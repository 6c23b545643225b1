# docker compose -f compose.yaml -f gpu.yaml up
services:
  swath:
    build: {target: cuda}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
