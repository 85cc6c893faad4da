"""Hosts other than the loopback server appear only in settings that are read. Nothing is sent to them."""

import pytest
from support.calling import ask
from support.loopback import error

from test_kit.errors import InputError, KitError, Stopped
from test_kit.models import open_model
from test_kit.models.hosted.endpoint import find_endpoint
from test_kit.models.protocol import ModelSpec

KEY = "made-up-key-0123456789"
ELSEWHERE = "https://models.example/v1"


def endpoint_of(base_url):
    return find_endpoint(ModelSpec(provider="openai", model="m", base_url=base_url), "OPENAI_API_KEY")


def test_a_missing_key_is_refused_when_the_model_is_opened(provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", " ")
    with pytest.raises(InputError, match=f"{provider.upper()}_API_KEY is not set"):
        open_model(ModelSpec(provider=provider, model="m"))


def test_a_server_that_wants_a_key_says_where_to_put_it(server, provider):
    server.script(error(401))
    with pytest.raises(Stopped, match=r"No key was sent.*EVIDENTIALITY_API_KEY"):
        ask(server.spec(provider))


def test_the_environments_address_and_key_go_together(server, provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url(provider))
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY + "\n")
    ask(server.spec(provider))
    headers = server.calls[0].headers
    assert headers.get("authorization") == f"Bearer {KEY}" or headers.get("x-api-key") == KEY


@pytest.mark.parametrize(
    ("base_url", "paired", "gets_key"),
    [
        (None, "", True),
        ("https://eu.api.openai.com/v1", "", True),
        ("http://localhost:8000/v1", "", True),
        ("http://[::1]:8000/v1", "", True),
        (ELSEWHERE, ELSEWHERE + "/", True),
        (ELSEWHERE, "", False),
        (ELSEWHERE, "https://other.example/v1", False),
        ("https://api.openai.com.example/v1", "", False),
        ("https://api.openai.com@models.example/v1", "", False),
    ],
)
def test_the_providers_key_is_not_given_to_a_third_party_unasked(monkeypatch, base_url, paired, gets_key):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", paired)
    assert endpoint_of(base_url).key == (KEY if gets_key else None)


def test_a_servers_own_key_goes_only_to_that_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("EVIDENTIALITY_API_KEY", "its-own")
    assert (endpoint_of(ELSEWHERE).key, endpoint_of(None).key) == ("its-own", KEY)


@pytest.mark.parametrize("header", ["Authorization", "authorization", "X-Team"])
def test_a_third_party_gets_nothing_from_the_providers_variables(server, provider, monkeypatch, header):
    monkeypatch.setattr("test_kit.models.hosted.endpoint._is_loopback", lambda host: False)
    for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"{provider.upper()}_{name}", KEY)
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", f"{header}: {KEY}")
    monkeypatch.setenv("EVIDENTIALITY_API_KEY", "its-own")
    ask(server.spec(provider))
    assert KEY not in str(server.calls[0].headers)
    assert server.calls[0].headers["authorization"] == "Bearer its-own"


@pytest.mark.parametrize("status", [400, 401, 500])
def test_no_secret_reaches_a_message(server, provider, monkeypatch, capsys, status):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    url = server.url(provider).replace("//", "//ann:hunter%402@") + "?code=open-sesame"
    server.reply = lambda call: error(status, f"No: {KEY}, hunter@2, sk-proj-****wxyz, {call.target}, {call.headers}")
    with pytest.raises(KitError) as caught:
        ask(server.spec(provider, base_url=url))
    assert server.calls[0].target.endswith("?code=open-sesame")
    shown = caught.value.message + capsys.readouterr().err
    password_as_sent = server.calls[0].headers["authorization"].split()[1]
    assert not [secret for secret in (KEY, "hunter", "wxyz", "sesame", password_as_sent) if secret in shown]


def test_a_mangled_key_is_refused_without_being_shown(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"“{KEY}”")
    with pytest.raises(InputError, match="OPENAI_API_KEY holds") as caught:
        open_model(server.spec())
    assert KEY not in caught.value.message


@pytest.mark.parametrize("url", ["localhost:11434", "ftp://localhost", "http://", "http://localhost:port", "http://["])
def test_a_malformed_address_is_refused(provider, url):
    with pytest.raises(InputError, match="not a web address"):
        open_model(ModelSpec(provider=provider, model="m", base_url=url))


@pytest.mark.parametrize(
    ("provider", "path"),
    [("openai", "/v1/"), ("openai", "/v1/chat/completions"), ("anthropic", "/v1"), ("anthropic", "/v1/messages")],
)
def test_an_address_works_as_it_is_usually_pasted(server, provider, path):
    assert ask(server.spec(provider, base_url=server.origin + path)).stop == "complete"


def test_an_unusable_proxy_is_refused_when_the_model_is_opened(server, provider, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"gopher://ann:{KEY}@localhost")
    with pytest.raises(InputError, match="ALL_PROXY") as caught:
        open_model(server.spec(provider))
    assert KEY not in caught.value.message
