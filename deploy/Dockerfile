FROM python:3.11-slim-bookworm

# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[cluster]' \
    && rm -rf /source \
    && useradd --create-home --uid 1000 pdq \
    && install --directory --owner pdq /project

USER pdq
WORKDIR /project
ENTRYPOINT ["pdq"]
