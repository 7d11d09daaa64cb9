"""The operator's settings: `settings.yaml` in the config folder, overridden by the environment."""

import os
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError

from im_service.errors import InvalidError, describe
from pipelines.models.defaults import DEFAULT_EMBEDDER, DEFAULT_RERANKER

_FROM_ENVIRONMENT = (
    *("database_url", "redis_url", "jwt_secret", "public_url", "embedding_model", "rerank_model"),
    *("metrics_token", "otlp_endpoint", "log_format"),
)
_PUBLIC_SERVICES = (
    *("https://api.openai.com", "https://api.deepseek.com", "https://dashscope.aliyuncs.com"),
    *("https://api.cohere.com", "https://api.jina.ai", "https://google.serper.dev"),
)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class S3Settings(Section):
    bucket: str
    endpoint: str | None = None
    region: str = "us-east-1"
    access_key: str
    secret_key: SecretStr


class QdrantSettings(Section):
    url: str
    api_key: SecretStr | None = None


class RateLimits(Section):
    """Each is a count a minute, for one identity unless its name says otherwise."""

    messages: PositiveInt = 600
    uploads: PositiveInt = 30
    logins: PositiveInt = 10
    model_calls: PositiveInt = 60
    model_calls_per_tenant: PositiveInt = 6000
    logins_per_address: PositiveInt = 120
    guests_per_address: PositiveInt = 300


class HubRules(Section):
    acknowledge_seconds: PositiveFloat = 3
    turn_seconds: PositiveFloat = 15  # until the first output
    retry_seconds: list[PositiveFloat] = [1, 2, 4]
    heartbeat_seconds: PositiveFloat = 25
    # These three hold for each tenant.
    most_waiting: PositiveInt = 5000
    turns_at_once: PositiveInt = 16
    tools_at_once: PositiveInt = 5


class Retention(Section):
    """In days. Unset, they are kept for good."""

    log_days: PositiveInt | None = 180
    dead_letter_days: PositiveInt | None = 30


class Settings(Section):
    data_dir: Path
    config_dir: Path
    database_url: str | None = None  # unset: SQLite in the data folder
    redis_url: str | None = None
    jwt_secret: SecretStr | None = None  # the default tenant's
    public_url: str | None = None
    hosts: dict[str, str] = Field(default_factory=dict)  # host name -> tenant
    trusted_proxies: list[str] = Field(default_factory=list)
    embedding_model: str | None = DEFAULT_EMBEDDER  # unset or empty: keywords only
    rerank_model: str | None = DEFAULT_RERANKER
    components: list[str] = Field(default_factory=list)
    connections: dict[str, Any] = Field(default_factory=dict)
    allowed_addresses: list[str] = list(_PUBLIC_SERVICES)
    qdrant: QdrantSettings | None = None
    s3: S3Settings | None = None
    limits: RateLimits = RateLimits()
    hub: HubRules = HubRules()
    retention: Retention = Retention()
    log_format: Literal["text", "json"] = "text"
    metrics_token: SecretStr | None = None
    otlp_endpoint: str | None = None


def load_settings(data_dir: Path, config_dir: Path) -> Settings:
    file = config_dir / "settings.yaml"
    try:
        written = (yaml.safe_load(file.read_bytes()) if file.exists() else None) or {}
    except yaml.YAMLError as error:
        raise InvalidError(f"{file} is not valid YAML: {' '.join(str(error).split())}.") from error
    if not isinstance(written, dict):
        raise InvalidError(f"{file} must hold `name: value` pairs.")
    for name in _FROM_ENVIRONMENT:
        if (value := os.environ.get(f"REPLYDESK_{name.upper()}")) is not None:
            written[name] = value or None
    for section, model in (("qdrant", QdrantSettings), ("s3", S3Settings)):
        given = {name: os.environ.get(f"REPLYDESK_{section}_{name}".upper()) for name in model.model_fields}
        if given := {name: value for name, value in given.items() if value}:
            written[section] = {**(written.get(section) or {}), **given}
    try:
        return Settings.model_validate({**written, "data_dir": data_dir, "config_dir": config_dir})
    except ValidationError as error:
        raise InvalidError(f"{file}: {describe(error.errors())}") from error
