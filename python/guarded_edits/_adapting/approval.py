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


def checked(approve: Approve) -> Approve:
    if inspect.iscoroutinefunction(approve) or not (isinstance(approve, bool) or callable(approve)):
        raise TypeError("`approve` must be True, False, or a function of a proposal that is not async.")
    return approve


class Held(NamedTuple):
    """The core's `Held` describes each field."""

    proposal: Proposal
    asks: bool
    stale_answers: int = 0


def summary(proposal: Proposal) -> dict[str, Any]:
    """What a person needs. A framework stores it, so it leaves out the files' whole texts."""
    fields = proposal.to_dict()
    files = [{name: file[name] for name in ("path", "action", "hunks")} for file in fields["files"]]
    return {name: fields[name] for name in ("tool", "call_id", "diff", "warnings")} | {"files": files}


def decision_in(answer: object) -> Decision:
    """The `hunks` and the `note` of something that may hold other fields too."""
    return {name: answer.get(name) for name in ("hunks", "note")} if isinstance(answer, Mapping) else {}


@dataclass(frozen=True)
class Approval:
    call: ToolCall
    approve: Approve
    # Tells the call from the conversation's others with the same arguments.
    id: str

    def held(self) -> Held | None:
        held = self.call.run("held_proposal", self.id)
        return Held(**held | {"proposal": load_proposal(held["proposal"])}) if held else None

    def prepare(self) -> Held:
        proposal = load_proposal(self.call.run("prepare"))
        asks = not proposal.reply and (self.approve(proposal) if callable(self.approve) else self.approve)
        return Held(proposal, bool(asks))

    def hold(self, held: Held) -> None:
        self.call.run("hold_proposal", self.id, held._asdict() | {"proposal": held.proposal.to_dict()})

    def propose(self) -> Held:
        """Before the pause: the proposal that a person is to see, or else a new one."""
        held = self.held()
        if not held or held.proposal.reply:
            held = self.prepare()
            if not held.proposal.reply:
                self.hold(held)
        return held

    async def question(self) -> Proposal | None:
        """The proposal, if a person must be asked. If it cannot be held, the call is refused when it runs."""
        try:
            held = await off_the_loop(self.propose, may_wait=True)
        except GuardedEditsError:
            return None
        return held.proposal if held.asks else None

    async def finish(self, decision: Decision | None) -> ToolReply:
        """After the pause: commit what was shown. Without a person's decision, only what needs none is written."""

        def reply_without_commit() -> ToolReply | None:
            if not (held := self.held()):
                held = self.prepare()
                if not (held.proposal.reply or held.asks):
                    self.hold(held)
            return held.proposal.reply

        try:
            outcome = await off_the_loop(reply_without_commit, may_wait=True)
            return outcome or load(ToolReply, await self.call.arun("decide_proposal", self.id, decision))
        except GuardedEditsError as refusal:
            return refused(refusal)


def refused(refusal: GuardedEditsError) -> ToolReply:
    return ToolReply(str(refusal), True, refusal.to_dict())
