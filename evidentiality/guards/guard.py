"""Which ledger each conversation gets."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakKeyDictionary

from evidentiality.guards.conversation import CALLER, Conversation, digest
from evidentiality.guards.policy import Policy
from evidentiality.ledger import Ledger

MOST_IN_MEMORY = 1000

# Kept by ledger where one was given, since the guards of a conversation's agents must agree.
_first_names: WeakKeyDictionary[Ledger, str] = WeakKeyDictionary()
_others: WeakKeyDictionary["Ledger | Guard", OrderedDict[str, Ledger]] = WeakKeyDictionary()
_lock = threading.Lock()


class Guard(Policy):
    """The guard inside every adapter. Use it directly round a tool loop of your own."""

    def conversation(
        self, name: object = None, context: object = None, *, load: bool = True, in_state: bool = False
    ) -> Conversation:
        """The conversation of that name.

        Without `load`, stored records are added to and not read. `in_state` says that the framework keeps the records,
        which then go back in time with its checkpoints, unless there is a ledger to share.
        """
        name, caller = "" if name is None else str(name), CALLER.get()
        if caller and self.ledger in (None, caller.conversation.policy.ledger):  # A subagent joins its caller.
            return Conversation(self, caller.conversation.ledger, caller.conversation.name)
        if callable(self.ledger):
            if not isinstance(ledger := self.ledger(context), Ledger):
                raise TypeError(f"The function that finds the ledger returned {type(ledger).__name__}, not a Ledger.")
        elif self.ledger is None:
            ledger = self._kept(name, None) if name and not (self.store or in_state) else Ledger()
        else:
            ledger = self._kept(name, self.ledger) if name else self.ledger
        journal = Path(self.store, f"{digest(name)}.jsonl") if self.store and name else None
        return Conversation(self, ledger, name, journal, load=load)

    def _kept(self, name: str, given: Ledger | None) -> Ledger:
        """The first conversation gets the ledger that was given. Each other one starts from its documents alone."""
        with _lock:
            if given and _first_names.setdefault(given, name) == name:
                return given
            others = _others.setdefault(given or self, OrderedDict())
            others[name] = ledger = others.pop(name, None) or (given or Ledger()).fork()
            if len(others) > MOST_IN_MEMORY:
                others.popitem(last=False)
        ledger.extend(record for record in (given.records if given else ()) if record["kind"] == "source")
        return ledger


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This guard needs {error.name}. Install the extra: pip install 'evidentiality[{extra}]'", name=error.name
        ) from error
