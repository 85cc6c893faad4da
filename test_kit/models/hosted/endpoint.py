"""Where calls go, and which key goes with them."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from test_kit.errors import InputError
from test_kit.models.environment import calls_that_fit, quotable, time_limit
from test_kit.models.protocol import ModelSpec

_SERVER_KEY_VARIABLE = "EVIDENTIALITY_API_KEY"
PLACEHOLDER_KEY = "none"  # the SDKs insist on a key, even for a server that wants none
_CONNECT_SECONDS = 10.0
# What each SDK adds to the base URL, and users often paste with it.
_ADDED_PATH = {"openai": r"/chat/completions/?$", "anthropic": r"/v1(/messages)?/?$"}
_IDLE_CONNECTIONS = 256  # the pool polls each idle socket at every request


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    provider: str
    name: str  # for messages: no password, path or query
    is_official: bool
    is_trusted: bool  # may have the key and headers that the environment holds for the provider
    key_variable: str  # where the key came from, or should
    key: str | None = field(repr=False)
    url: SplitResult | None = field(repr=False)

    def quote(self, text: str) -> str:
        secrets = [self.key or ""]
        if self.url:
            secrets += [self.url.username or "", self.url.password or "", *dict(parse_qsl(self.url.query)).values()]
        return quotable(text, [*secrets, *map(unquote, secrets)])

    def client_options(self, sdk: ModuleType) -> dict[str, Any]:
        """The arguments that both SDKs' clients take."""
        headers: dict[str, object] = {"Cache-Control": "no-cache"}  # a gateway must not replay one reply for each run
        if not self.is_trusted:
            lines = os.environ.get(f"{self.provider.upper()}_CUSTOM_HEADERS", "").splitlines()
            headers |= {line.partition(":")[0].strip(): sdk.Omit() for line in lines if ":" in line}
            headers["Authorization"] = f"Bearer {self.key or PLACEHOLDER_KEY}"
        address = self.url and self.url._replace(query="", fragment="").geturl()
        return {
            "base_url": address and re.sub(_ADDED_PATH[self.provider], "", address),
            "default_query": self.url and dict(parse_qsl(self.url.query)),
            "default_headers": headers,
            "http_client": _http_client(sdk),
            "max_retries": 0,  # the SDKs would retry a spent quota, and one obeys a Retry-After of weeks
            "timeout": sdk.Timeout(time_limit(), connect=_CONNECT_SECONDS, pool=None),
        }

    def missing_key(self) -> InputError:
        return InputError(
            f"{self.key_variable} is not set. Set it to your key, name your own server with --base-url, "
            "or use --provider local, which needs no key."
        )


def http_library(sdk: ModuleType) -> ModuleType:
    """The one that this release of the SDK is built on: `httpx` in older ones, and `httpx2` in newer."""
    return import_module(type(sdk.DEFAULT_CONNECTION_LIMITS).__module__)


def _http_client(sdk: ModuleType) -> object:
    http = http_library(sdk)
    limits = http.Limits(max_connections=calls_that_fit(files_each=1), max_keepalive_connections=_IDLE_CONNECTIONS)
    try:
        return sdk.DefaultAsyncHttpxClient(limits=limits)
    except (ImportError, OSError, ValueError, http.InvalidURL) as error:
        raise InputError(
            f"Connections cannot be set up ({quotable(str(error))}). Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
        ) from None


def find_endpoint(spec: ModelSpec, *key_variables: str) -> Endpoint:
    """The provider's key goes to the provider, to this machine, and to the server that the environment pairs it with.

    Any other --base-url gets only a key that was set for it.
    """
    paired = os.environ.get(f"{spec.provider.upper()}_BASE_URL", "").strip()
    address = (spec.base_url or paired).strip()
    url = _split(address, http_library(import_module(spec.provider))) if address else None
    host = url.hostname if url and url.hostname else f"api.{spec.provider}.com"
    is_official = f".{host}".endswith(f".api.{spec.provider}.com")
    is_trusted = is_official or _is_loopback(host) or address.rstrip("/") == paired.rstrip("/")
    variables = [*(() if is_official else [_SERVER_KEY_VARIABLE]), *(key_variables if is_trusted else ())]
    variable = next((name for name in variables if os.environ.get(name, "").strip()), variables[0])
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"{variable} holds a space or a character that no key has. Copy the key again.")
    return Endpoint(
        provider=spec.provider,
        name=url.netloc.rpartition("@")[2] if url else host,
        is_official=is_official,
        is_trusted=is_trusted,
        key_variable=variable,
        key=key or None,
        url=url,
    )


def _split(address: str, http: ModuleType) -> SplitResult:
    try:
        url = urlsplit(address)
        if url.scheme in ("http", "https") and url.port != 0 and http.URL(address).host:
            return url
    except (ValueError, http.InvalidURL):
        pass
    # The address is not repeated, as it may hold a password.
    raise InputError("The base URL is not a web address. Write it in full, such as http://localhost:11434/v1.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
