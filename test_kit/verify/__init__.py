"""Two ways to earn an (m): audit a report against its sources, and replay a claim about behaviour."""

from test_kit.models.protocol import ModelSpec
from test_kit.verify.claims.auditing import Audit, AuditRow, audit
from test_kit.verify.claims.entailment import EntailmentReviewer
from test_kit.verify.claims.folders import FolderAudit, audit_folder
from test_kit.verify.claims.reviewers import ModelReviewer, Pair, Reviewer
from test_kit.verify.contracts.replaying import Replay, ReplayRow, replay

__all__ = [
    "Audit", "AuditRow", "EntailmentReviewer", "FolderAudit", "ModelReviewer", "ModelSpec", "Pair", "Replay",
    "ReplayRow", "Reviewer", "audit", "audit_folder", "replay",
]  # fmt: skip
