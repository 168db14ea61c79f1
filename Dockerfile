FROM python:3.12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends binutils
RUN pip install --no-cache-dir "uv>=0.14,<0.15"
ENV UV_PROJECT_ENVIRONMENT=/opt/gainscope UV_PYTHON_DOWNLOADS=never UV_LINK_MODE=copy
WORKDIR /src
# Dependencies first, so that a change to the source does not fetch them again.
COPY pyproject.toml uv.lock ./
# TensorFlow's headers and libclang serve only to compile extensions, and its symbols to debug it.
RUN uv sync --frozen --no-cache --no-dev --no-install-project --no-install-package libclang \
    && cd /opt/gainscope/lib/python3.12/site-packages/tensorflow \
    && rm -r include \
    && find . -name '*.so*' -type f -exec strip --strip-unneeded {} +
COPY README.md LICENSE ./
COPY engine engine
COPY app app
COPY datasets datasets
RUN uv sync --frozen --no-cache --no-dev --no-editable --no-install-package libclang

FROM python:3.12-slim
RUN useradd --uid 1000 --create-home gainscope && install -d -o gainscope -m 700 /state
COPY --from=build /opt/gainscope /opt/gainscope
ENV PATH=/opt/gainscope/bin:$PATH
WORKDIR /data
VOLUME ["/data", "/state"]
USER 1000
EXPOSE 5006
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 5006, timeout=10); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["gainscope", "serve", "--host", "0.0.0.0", "--port", "5006", "--allow-host", "localhost", "--no-browser", "--state", "/state"]
