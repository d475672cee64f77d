# anlyond and its Postgres on one machine. docs/deploying.md has the steps.
name: anlyond

services:
  anlyond:
    build: ..
    # Any other setting goes in the same file as the password and the key.
    env_file:
      - {path: .env, required: false}
    environment:
      ANLYON_DATABASE_URL: postgres://anlyond@postgres:5432/anlyond?sslmode=disable
      # Outside the URL, so that it needs no percent-encoding.
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?put one from `openssl rand -hex 24` in deploy/.env}
      ANLYON_ROOT_KEY: ${ANLYON_ROOT_KEY:?put one from `openssl rand -base64 32` in deploy/.env, and keep a copy}
    ports:
      # Plain HTTP, so only for this machine and its TLS proxy.
      - 127.0.0.1:${HOST_PORT:-4000}:4000
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, /anlyond, ready]
      interval: 5s
      start_period: 30m # for a long migration
    # Sends in flight get 25 s to finish. Docker's default of 10 would leave them unknown.
    stop_grace_period: 30s
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: anlyond
      POSTGRES_DB: anlyond
      POSTGRES_PASSWORD: *password
    volumes:
      # The image keeps its data elsewhere from version 18 on.
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets up a new volume answers on the socket and then stops.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, anlyond]
      interval: 5s
      start_period: 5m
    shm_size: 256mb
    restart: unless-stopped

volumes:
  database:
