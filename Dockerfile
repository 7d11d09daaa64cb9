FROM python:3.12.8-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.14.0
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/replydesk uv sync --frozen --no-dev --no-editable --extra otel

FROM python:3.12.8-slim-bookworm
RUN useradd --uid 10001 --create-home replydesk \
    && install -d -o replydesk /data /models /config
COPY --from=build /opt/replydesk /opt/replydesk
ENV PATH=/opt/replydesk/bin:$PATH REPLYDESK_DATA=/data REPLYDESK_CONFIG=/config HF_HOME=/models
USER 10001
VOLUME ["/data", "/models"]
EXPOSE 8080
# The first start downloads the models.
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8080/ready')"]
ENTRYPOINT ["replydesk"]
CMD ["serve", "--host", "0.0.0.0"]
