# One image for every part of Airflow and for the command line. On Linux its torch includes CUDA, for the GPU workers.
FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
COPY requirements/airflow.txt /tmp/requirements.txt
RUN pip install --requirement /tmp/requirements.txt

COPY pyproject.toml README.md LICENSE /tmp/ctreg/
COPY ctreg /tmp/ctreg/ctreg
COPY extractor /tmp/ctreg/extractor
COPY schemas /tmp/ctreg/schemas
COPY sql /tmp/ctreg/sql
COPY corpus /tmp/ctreg/corpus
COPY dags /tmp/ctreg/dags
RUN pip install --no-deps /tmp/ctreg \
    && useradd --create-home --uid 50000 airflow \
    && install --directory --owner airflow /opt/airflow /opt/airflow/logs /opt/airflow/auth \
    && cp --recursive /tmp/ctreg/dags /opt/airflow/dags

USER airflow
WORKDIR /opt/airflow
ENV AIRFLOW_HOME=/opt/airflow
CMD ["ctreg", "--help"]
