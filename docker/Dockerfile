# One image for Airflow, the Hadoop master and the workers, so that all have the same Python.
FROM python:3.11-slim-bookworm

RUN apt-get update --quiet \
    && apt-get install --yes --quiet --no-install-recommends \
        make g++ libtirpc-dev default-jdk-headless maven procps \
    && rm -rf /var/lib/apt/lists/*

RUN useradd --create-home --uid 1000 weipulse \
    && install --directory --owner weipulse --group weipulse /opt/weipulse /data
USER weipulse
WORKDIR /opt/weipulse
COPY --chown=weipulse . .
ENV PATH=/opt/weipulse/.venv/bin:$PATH \
    WEIPULSE_HOME=/data

RUN make install && uv cache clean
# Fetch Hadoop and build pydoop now, so that starting a container needs no network.
RUN weipulse cluster node client --master master --home /tmp/first-run \
    && rm -rf /tmp/first-run ~/.m2

CMD ["weipulse", "--help"]
