"""A write that waits for a person. Frameworks hand back only the call, so the core holds its proposal."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from .._api.threads import off_the_loop
from .._api.tool_call import ToolCall
from .._errors import GuardedEditsError
from .._record import load
from .._types.loading import load_proposal
from .._types.results import Proposal, ToolReply

# Whether a person is asked: always, never, or as a function of the proposal says.
Approve: TypeAlias = bool | Callable[[Proposal], bool]
Decision: TypeAlias = Mapping[str, Any]

_SUMMARY = ("tool", "call_id", "diff", "warnings")


def checked(approve: Approve) -> Approve:
    if inspect.iscoroutinefunction(approve) or not (isinstance(approve, bool) or callable(approve)):
        raise TypeError("`approve` must be True, False, or a function of a proposal that is not async.")
    return approve


class Held(NamedTuple):
    """The core's `Held` describes each field."""

    proposal: Proposal
    decision: Decision | None = None
    stale_answers: int = 0


def summary(proposal: Proposal) -> dict[str, Any]:
    """What a person needs. A framework stores it, so it leaves out the files' whole texts."""
    fields = proposal.to_dict()
    files = [{name: file[name] for name in ("path", "action", "hunks")} for file in fields["files"]]
    return {name: fields[name] for name in _SUMMARY} | {"files": files}


def decision_in(answer: Any) -> Any:
    """A program may send the summary back with its decision. The core refuses any other field."""
    if isinstance(answer, Mapping):
        return {name: value for name, value in answer.items() if name not in (*_SUMMARY, "files")}
    return {} if answer is None else answer


@dataclass(frozen=True)
class Approval:
    call: ToolCall
    approve: Approve
    # Tells the call from the conversation's others with the same arguments.
    id: str

    def held(self) -> Held | None:
        held = self.call.run("held_proposal", self.id)
        return Held(**held | {"proposal": load_proposal(held["proposal"])}) if held else None

    def hold(self, held: Held) -> None:
        self.call.run("hold_proposal", self.id, held._asdict() | {"proposal": held.proposal.to_dict()})

    def prepare(self) -> tuple[Proposal, bool]:
        """A new proposal, and whether a person must be asked."""
        proposal = load_proposal(self.call.run("prepare"))
        if proposal.reply or not callable(self.approve):
            return proposal, not proposal.reply and bool(self.approve)
        paths = [path for file in proposal.files for path in (file.path, file.moved_from) if path]
        return proposal, bool(self.approve(proposal) or self.call.run("follows_proposal", self.id, paths))

    async def question(self) -> Proposal | None:
        """Before the pause: the proposal, if a person must be asked. If it cannot be held, `finish` refuses the call."""

        def propose() -> Proposal | None:
            if (held := self.held()) and not held.proposal.reply:
                return held.proposal
            proposal, asks = self.prepare()
            if asks:
                self.hold(Held(proposal))
            return proposal if asks else None

        try:
            return await off_the_loop(propose, may_wait=True)
        except GuardedEditsError:
            return None

    async def finish(self, decision: Decision | None) -> ToolReply:
        """Commit what a person was shown. With no decision, work the call out anew, since earlier ones have run by now."""
        try:
            if decision is None:
                proposal, asks = await off_the_loop(self.prepare, may_wait=True)
                if not asks:
                    return load(ToolReply, await self.call.arun("commit", proposal.to_dict(), {}))
            return load(ToolReply, await self.call.arun("decide_proposal", self.id, decision))
        except GuardedEditsError as refusal:
            return refused(refusal)


def refused(refusal: GuardedEditsError) -> ToolReply:
    return ToolReply(str(refusal), True, refusal.to_dict())
