import pytest
from support.calling import forget_providers
from support.loopback import PROVIDERS, Loopback

from test_kit.models.hosted import batch, retry


@pytest.fixture(autouse=True)
def _isolated_and_quick(monkeypatch, tmp_path):
    forget_providers(monkeypatch, tmp_path)
    monkeypatch.setattr(retry, "FIRST_WAIT", 0.0005)
    monkeypatch.setattr(batch, "FIRST_POLL", 0.005)


@pytest.fixture
def server():
    with Loopback() as loopback:
        yield loopback


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return request.param
