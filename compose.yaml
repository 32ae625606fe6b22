# docker compose up --build --wait        See docs/deployment.md.
name: zooserve

x-unprivileged: &unprivileged
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *unprivileged
  restart: unless-stopped

x-full-image: &full-image
  context: .
  dockerfile: deploy/Dockerfile
  target: full

x-job: &job
  <<: *unprivileged
  build: *full-image
  healthcheck: { disable: true }

x-ray-node: &ray-node
  <<: *service
  build: *full-image
  shm_size: 256m
  stop_grace_period: 1m
  environment: &ray-token
    RAY_AUTH_TOKEN_PATH: /keys/ray/key
  healthcheck:
    test: [CMD, probe, "52365", /api/healthz]
    interval: 10s
    start_period: 2m

# Runs a script that reads keys into variables, which -a exports.
x-with-keys: &with-keys
  entrypoint: [sh, -aec]

x-done: &done
  condition: service_completed_successfully

x-healthy: &healthy
  condition: service_healthy

services:
  # Makes each key once. Each has its own volume, so a service sees only those that it needs.
  keys:
    <<: [*job, *with-keys]
    command:
      - |
        for folder in /keys/*; do
          test -s $$folder/key || python -c 'import secrets; print(secrets.token_hex())' >$$folder/key
        done
    volumes:
      - admin-key:/keys/admin
      - api-key:/keys/api
      - grafana-key:/keys/grafana
      - ray-key:/keys/ray
      - redis-key:/keys/redis

  # Builds the starters that the zoo lacks. To train:  docker compose run --rm zoo train mnist
  zoo:
    <<: *job
    command: [init]
    environment:
      ZOOSERVE_ZOO: /zoo
    volumes:
      - zoo:/zoo
      - downloads:/var/lib/zooserve

  redis:
    <<: [*service, *with-keys]
    image: redis:8.2-alpine
    user: redis
    command:
      - |
        password=$$(cat /keys/redis/key)
        exec redis-server --bind 0.0.0.0 --port 6379 --requirepass "$$password" \
          --maxmemory 256mb --maxmemory-policy allkeys-lru --save ''
    healthcheck:
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /keys/redis/key) redis-cli -e -p 6379 ping"]
      interval: 10s
    volumes:
      - redis-key:/keys/redis:ro
    depends_on:
      keys: *done

  ray-head:
    <<: *ray-node
    command: ray head --host ray-head --port 6379 --health-port 52365
    volumes:
      - ray-key:/keys/ray:ro
    depends_on:
      keys: *done

  # Runs the replicas. For more:  docker compose up --scale ray-worker=3
  ray-worker:
    <<: *ray-node
    command: ray worker --address ray-head:6379 --health-port 52365
    volumes:
      - ray-key:/keys/ray:ro
      - zoo:/zoo:ro
    depends_on:
      ray-head: *healthy

  gateway:
    <<: [*service, *with-keys]
    build: *full-image
    shm_size: 256m
    stop_grace_period: 1m
    command:
      - |
        ZOOSERVE_API_KEY=$$(cat /keys/api/key)
        ZOOSERVE_ADMIN_KEY=$$(cat /keys/admin/key)
        ZOOSERVE_REDIS=redis://:$$(cat /keys/redis/key)@redis:6379
        exec zooserve ray worker --address ray-head:6379 --cpus 0 --health-port 0 -- zooserve serve
    environment:
      <<: *ray-token
      ZOOSERVE_ZOO: /zoo
    ports:
      - 127.0.0.1:8500:8500
      - 127.0.0.1:8501:8501
    volumes:
      - admin-key:/keys/admin:ro
      - api-key:/keys/api:ro
      - ray-key:/keys/ray:ro
      - redis-key:/keys/redis:ro
      - zoo:/zoo
    depends_on:
      zoo: *done
      redis: *healthy
      ray-worker: *healthy

  locust:
    <<: [*service, *with-keys]
    profiles: [locust]
    build: *full-image
    command:
      - |
        ZOOSERVE_API_KEY=$$(cat /keys/api/key)
        exec zooserve loadtest --address gateway:8500 --web --web-host 0.0.0.0 --web-port 8089
    healthcheck:
      test: [CMD, probe, "8089", /]
      interval: 10s
      start_period: 1m
    ports:
      - 127.0.0.1:8089:8089
    volumes:
      - api-key:/keys/api:ro
    depends_on:
      gateway: *healthy

  bundle:
    <<: *job
    profiles: [edge]
    command: bundle mnist salary cat-dog-small --zoo /zoo --out /bundle
    volumes:
      - zoo:/zoo:ro
      - bundle:/bundle
    depends_on:
      zoo: *done

  # A device: it answers from the bundle, and asks the gateway when it is unsure.
  edge:
    <<: [*service, *with-keys]
    profiles: [edge]
    build:
      <<: *full-image
      target: lite
    stop_grace_period: 30s
    command:
      - |
        ZOOSERVE_API_KEY=$$(cat /keys/api/key)
        ZOOSERVE_CLOUD_KEY=$$ZOOSERVE_API_KEY
        exec zooserve serve --edge --zoo /bundle --cloud gateway:8500
    ports:
      - 127.0.0.1:8600:8500
      - 127.0.0.1:8601:8501
    volumes:
      - api-key:/keys/api:ro
      - bundle:/bundle:ro
    depends_on:
      keys: *done
      bundle: *done

  prometheus:
    <<: *service
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    entrypoint: [prometheus]
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.size=1GB
      - --web.listen-address=0.0.0.0:9090
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s
    volumes:
      - ./deploy/monitoring/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - api-key:/keys/api:ro
      - metrics:/prometheus
    depends_on:
      keys: *done

  grafana:
    <<: *service
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /keys/grafana/key
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/zooserve.json
      # Left to itself, it reports usage and fetches news and plugins.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 1m
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./deploy/monitoring/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/monitoring/dashboards:/etc/grafana/dashboards:ro
      - grafana-key:/keys/grafana:ro
    depends_on:
      keys: *done
      prometheus: *healthy

volumes:
  zoo:
  downloads:
  bundle:
  metrics:
  admin-key:
  api-key:
  grafana-key:
  ray-key:
  redis-key:
