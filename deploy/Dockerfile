# Build from the repository's root: docker build --file deploy/Dockerfile --tag onefold .
FROM python:3.14-slim AS build
ARG EXTRAS=s3,postgres
WORKDIR /source
COPY pyproject.toml README.md ./
COPY core core
COPY plugins plugins
COPY workers workers
COPY api api
# The versions are those that pyproject.toml allows.
# hadolint ignore=DL3013
RUN python -m venv /opt/onefold && /opt/onefold/bin/pip install --no-cache-dir ".[${EXTRAS}]"

FROM python:3.14-slim
COPY --from=build /opt/onefold /opt/onefold
RUN useradd --uid 10001 --create-home onefold && install -d -o onefold /store
USER 10001
WORKDIR /home/onefold
ENV PATH=/opt/onefold/bin:$PATH NUMBA_CACHE_DIR=/home/onefold/.cache/numba
# Compile the common kernels now, so that a new worker does not spend its first job on that.
COPY examples/customers.csv /tmp/sample.csv
RUN onefold dedupe /tmp/sample.csv --quiet > /dev/null
EXPOSE 8765
ENTRYPOINT ["onefold"]
CMD ["worker"]
