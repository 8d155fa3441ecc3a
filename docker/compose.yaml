# Airflow on PostgreSQL, HDFS and YARN. See docs/docker.md.
x-weipulse: &weipulse
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-patience: &patience
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 3m

services:
  airflow:
    <<: *weipulse
    command:
      - sh
      - -c
      - weipulse cluster node client --master master && exec weipulse up --host 0.0.0.0 --port 8080
    environment:
      AIRFLOW__API__BASE_URL: http://127.0.0.1:8080
      AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${POSTGRES_PASSWORD:?see docs/docker.md}@postgres/airflow
      WEIPULSE_ENGINE: hadoop
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - home:/data
    networks: [default, database]
    stop_grace_period: 1m
    depends_on:
      postgres: {condition: service_healthy}
      worker: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8080/api/v2/monitor/health').raise_for_status()"]

  postgres:
    image: postgres:15-bookworm
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/docker.md}
    volumes:
      - database:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      <<: *patience
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, airflow]

  # The NameNode and the ResourceManager. They have no login, so no port of theirs is published.
  master:
    <<: *weipulse
    command: [weipulse, cluster, node, master, --master, master]
    volumes:
      - master:/data
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import socket; [socket.create_connection(('master', port)) for port in (8020, 8022)]"]

  # A DataNode and a NodeManager. Each replica takes a folder of its own in the volume.
  worker:
    <<: *weipulse
    command: [weipulse, cluster, node, worker, --master, master]
    deploy:
      replicas: 2
    volumes:
      - workers:/data
    depends_on:
      master: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD-SHELL, "pgrep -f '[d]atanode.DataNode' && pgrep -f '[n]odemanager.NodeManager'"]

networks:
  database:
    internal: true

volumes:
  home:
  database:
  master:
  workers:
