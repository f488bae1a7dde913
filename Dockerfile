FROM python:3.11-slim

WORKDIR /source
COPY requirements/run.txt requirements/
RUN pip install --no-cache-dir --requirement requirements/run.txt
COPY pyproject.toml README.md ./
COPY shared shared
COPY services services
COPY trainer trainer
RUN pip install --no-cache-dir --no-deps . && useradd --create-home warmstart

USER warmstart
WORKDIR /home/warmstart
ENV WARMSTART_HOST=0.0.0.0
ENTRYPOINT ["warmstart"]
CMD ["--help"]
