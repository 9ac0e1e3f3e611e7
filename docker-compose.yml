# The production shape. `make .env` writes the passwords; docs/operations.md has the rest.
name: ctreg

x-postgres: &postgres
  image: postgres:17
  restart: unless-stopped
  shm_size: 1gb # parallel queries, as in a large export, fail with Docker's 64 MB
  # An error's detail would quote a report.
  command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
  healthcheck:
    test: [CMD, pg_isready, --host, 127.0.0.1]
    interval: 5s
    retries: 12

x-airflow-environment: &airflow-environment
  AIRFLOW__CORE__EXECUTOR: CeleryExecutor
  AIRFLOW__CORE__LOAD_EXAMPLES: "False"
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
  AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?run make .env}
  AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /opt/airflow/auth/passwords.json
  AIRFLOW__API__SECRET_KEY: ${API_SECRET:?run make .env}
  AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?run make .env}
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${METADATA_PASSWORD:?run make .env}@metadata/airflow
  AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?run make .env}@redis:6379/0
  AIRFLOW__SCHEDULER__ENABLE_HEALTH_CHECK: "True"
  AIRFLOW_CONN_CTREG_SOURCE: &source ${SOURCE_URL:-postgresql://hospital:${SOURCE_PASSWORD:?run make .env}@source/hospital}
  AIRFLOW_CONN_CTREG_REGISTRY: &registry postgresql://ctreg:${REGISTRY_PASSWORD:?run make .env}@registry/registry
  CTREG_SOURCE: *source
  CTREG_REGISTRY: *registry
  CTREG_POOL: ctreg_model
  CTREG_QUEUE: ${MODEL_QUEUE:-default}

x-airflow: &airflow
  image: ctreg
  pull_policy: never
  init: true
  restart: unless-stopped
  environment: *airflow-environment
  env_file:
    - { path: ctreg.env, required: false } # CTREG_SOURCE_TABLE and the other settings
  volumes:
    - logs:/opt/airflow/logs
  depends_on:
    setup: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-patience: &patience
  interval: 30s
  timeout: 30s
  retries: 5
  start_period: 60s

x-worker: &worker
  <<: *airflow
  healthcheck:
    <<: *patience
    test:
      - CMD-SHELL
      - celery --app airflow.providers.celery.executors.celery_executor.app inspect ping -d "celery@$$(hostname)"

services:
  registry:
    <<: *postgres
    environment:
      POSTGRES_USER: ctreg
      POSTGRES_DB: registry
      POSTGRES_PASSWORD: ${REGISTRY_PASSWORD:?run make .env}
    ports: ["127.0.0.1:${REGISTRY_PORT:-5433}:5432"]
    volumes: ["registry:/var/lib/postgresql/data"]

  source:
    <<: *postgres
    environment:
      POSTGRES_USER: hospital
      POSTGRES_PASSWORD: ${SOURCE_PASSWORD:?run make .env}
    volumes: ["source:/var/lib/postgresql/data"]

  metadata:
    <<: *postgres
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${METADATA_PASSWORD:?run make .env}
    volumes: ["metadata:/var/lib/postgresql/data"]

  redis:
    image: redis:7.2
    restart: unless-stopped
    user: redis
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make .env}
    command: [sh, -c, 'exec redis-server --requirepass "$$REDISCLI_AUTH"']
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 12

  setup:
    <<: *airflow
    build: .
    restart: "no"
    environment:
      <<: *airflow-environment
      # Always the sample database, never the one that SOURCE_URL names.
      SAMPLES: postgresql://hospital:${SOURCE_PASSWORD:?run make .env}@source/hospital
    command:
      - sh
      - -ec
      - |
        airflow db migrate
        airflow pools set ctreg_model ${MODEL_SLOTS:-4} "Tasks that run the model"
        ctreg samples "$$SAMPLES"
    depends_on:
      registry: { condition: service_healthy }
      source: { condition: service_healthy }
      metadata: { condition: service_healthy }

  api-server:
    <<: *airflow
    command: [airflow, api-server]
    ports: ["127.0.0.1:${AIRFLOW_PORT:-8080}:8080"]
    volumes: ["logs:/opt/airflow/logs", "auth:/opt/airflow/auth"]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/api/v2/version')"]

  scheduler:
    <<: *airflow
    command: [airflow, scheduler]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8974/health')"]

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]
    healthcheck:
      <<: *patience
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  worker:
    <<: *worker
    # Two places more than the pool has slots, so that tasks which run the model never keep the others waiting.
    command: [sh, -c, 'exec airflow celery worker --queues default --concurrency $$((${MODEL_SLOTS:-4} + 2))']
    deploy:
      replicas: ${WORKERS:-2}

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    # A place for each slot of the pool. A task beyond them would wait in Redis, where it has no priority and times out.
    command: [airflow, celery, worker, --queues, gpu, --concurrency, "${MODEL_SLOTS:-4}"]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

volumes:
  registry:
  source:
  metadata:
  logs:
  auth:
