# docker compose --profile demo up --build         against the simulator, with nothing to set up
# docker compose --profile service up --build -d   on PostgreSQL, with the settings in .env
name: lakesync

x-lakesync: &lakesync
  build: ../..
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  lakesync:
    <<: *lakesync
    profiles: [service]
    restart: unless-stopped
    ports: ["127.0.0.1:${HOST_PORT:-8080}:8080"]
    env_file:
      - path: .env
        required: false # The demo has none.
    environment:
      LAKESYNC_DATABASE: postgresql://lakesync@postgres/lakesync
      PGPASSWORD: ${POSTGRES_PASSWORD:-} # Outside the URL it needs no percent-encoding.
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    profiles: [service]
    restart: unless-stopped
    environment:
      POSTGRES_USER: lakesync
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-} # PostgreSQL refuses to set up with a blank one.
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that sets up the volume answers only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=lakesync]
      interval: 5s
      start_period: 1m

  # lakesync speaks plain HTTP only to loopback, so the demo shares this container's network.
  simulator:
    build:
      context: ../..
      target: simulator
    profiles: [demo]
    command: [--port, "9090"]
    ports: ["127.0.0.1:${HOST_PORT:-8080}:8080"]

  demo:
    <<: *lakesync
    profiles: [demo]
    network_mode: service:simulator
    environment:
      LAKESYNC_ALLOW_ANONYMOUS: "true"
      LAKESYNC_LOG_FORMAT: text
      LAKESYNC_FABRIC_URL: http://127.0.0.1:9090/fabric
      LAKESYNC_LEGACY_URL: http://127.0.0.1:9090/powerbi
      LAKESYNC_ONELAKE_DFS_URL: http://127.0.0.1:9090/onelake-dfs
      LAKESYNC_ONELAKE_BLOB_URL: http://127.0.0.1:9090/onelake-blob
      # The simulator's own application. It exists nowhere else.
      AZURE_AUTHORITY_HOST: http://127.0.0.1:9090/entra
      AZURE_TENANT_ID: 7e4a4700-0000-4000-8000-000000000001
      AZURE_CLIENT_ID: c11e4700-0000-4000-8000-000000000002
      AZURE_CLIENT_SECRET: simulated~secret+with&signs=to%encode

  first-sync:
    <<: *lakesync
    profiles: [demo]
    network_mode: service:simulator
    command: [sync, analytics, gold, --server, "http://127.0.0.1:8080"]
    depends_on: [demo]

volumes:
  postgres:
