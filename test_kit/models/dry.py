"""No model at all: checks the plumbing for free."""

from test_kit.files import sha256
from test_kit.models.protocol import Model, ModelSpec, Reply, Request

DRY_MODEL = "dry"


class _Dry:
    async def complete(self, request: Request) -> Reply:
        # The digest makes each reply depend on its prompt, so that a wrong hand-off shows when inputs are rebuilt.
        digest = sha256(request.system + request.prompt)[:12].translate(str.maketrans("0123456789", "ghijklmnop"))
        return Reply(text=f"[DRY RUN, no model: {digest}]", model=DRY_MODEL, stop="complete", seconds=0.0)

    async def aclose(self) -> None:
        pass


def open_model(spec: ModelSpec) -> Model:
    return _Dry()
