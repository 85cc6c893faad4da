"""What a hosted provider must supply. Bodies are plain JSON, so that a call and a batch item are read alike."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from test_kit.models.hosted.faults import Fault
from test_kit.models.protocol import Reply, Request

Json = dict[str, Any]
BatchResults = tuple[dict[str, object], Fault]  # an answer or a fault by custom id, and the fault of any id not there


@dataclass(frozen=True)
class Submission:
    """Enough to recognise a batch whose id never reached us."""

    tag: str
    size: int
    time: float


class Api(Protocol):
    """Whatever goes wrong in these methods is raised as a `Fault`."""

    def body(self, request: Request, without: Collection[str]) -> Json:
        """The request in the API's own terms, leaving out the options that the server has rejected."""

    def rejected_option(self, fault: Fault, body: Json) -> str | None:
        """The option of `body` that the fault complains of, if the request can do without it."""

    async def send(self, body: Json) -> object: ...

    def read(self, answer: object) -> Reply:
        """The reply as the server gave it: inline thinking is still there, and it is not timed."""

    async def submit_batch(self, bodies: Mapping[str, Json], submission: Submission) -> str:
        """Start a batch of bodies, each under its custom id, and return the batch's id."""

    async def find_batch(self, submission: Submission, known: Collection[str]) -> str | None: ...

    async def batch_results(self, batch_id: str) -> BatchResults | None:
        """None while the batch is still running."""

    async def aclose(self) -> None: ...
