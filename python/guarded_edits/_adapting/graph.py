"""A tool's call inside a LangGraph step: its conversation, its place in its turn, and its pause."""

import asyncio
import concurrent.futures
import contextlib
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, NoReturn

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig

from .._api.threads import off_the_loop
from .._api.tool_call import Origin, ToolCall
from .._errors import GuardedEditsError
from .._record import load
from .._types.results import Proposal, ToolReply
from .approval import Approval, Approve, Decision, Held, refused, summary
from .names import inferred, recent

# How long a call waits for the one before it to begin. A middleware may answer that one itself.
_GRACE_SECONDS = 2


@dataclass
class _Progress:
    begun: Future[None] = field(default_factory=Future)
    # With the exception that paused it, if one did.
    ended: Future[BaseException | None] = field(default_factory=Future)


# LangGraph starts a turn's calls together. They share its message, which is a new object when a run resumes.
_TURNS: dict[tuple[int, str], defaultdict[int, _Progress]] = {}
_LOCK = Lock()


def _settle(future: Future[Any], result: object) -> None:
    # A middleware may run a call twice.
    with contextlib.suppress(concurrent.futures.InvalidStateError):
        future.set_result(result)


def _messages(configurable: Mapping[str, Any]) -> list[Any]:
    """A tool with a JSON schema is not given the state, so it is read as `ToolNode` reads it."""
    try:
        return list(configurable["__pregel_read"](["messages"]).get("messages", []))
    except KeyError:
        return []


class Step:
    """What LangGraph says of the running call. `tools` names the calls that keep their order."""

    def __init__(self, config: RunnableConfig, tools: Collection[str], call_id: str | None = None) -> None:
        own, metadata = config.get("configurable", {}), config.get("metadata", {})
        self._task: str = own.get("checkpoint_ns", "")
        self.runs_tools = metadata.get("langgraph_node") == "tools"
        self._can_pause = own.get("__pregel_checkpointer") is not None
        messages = _messages(own)
        turns = [message for message in messages if isinstance(message, AIMessage)]
        calls = turns[-1].tool_calls if turns else []
        after = messages[
            max((at for at, message in enumerate(messages) if isinstance(message, AIMessage)), default=0) :
        ]
        answered = {message.tool_call_id for message in after if isinstance(message, ToolMessage)}
        calls = [call for call in calls if call["id"] not in answered]
        if call_id is not None:
            place = next((place for place, call in enumerate(calls) if call["id"] == call_id), None)
        else:
            # A back end is not told its call, but each call is a task, and the tasks are numbered.
            kind, number = (*metadata.get("langgraph_path", ()), 0, 0)[:2]
            place = number if self.runs_tools and kind == "__pregel_push" and number < len(calls) else None
        self.tool = None if place is None else calls[place]["name"]
        self.origin: Origin = {"call_id": call_id if place is None else calls[place]["id"]}
        self._earlier: list[_Progress] = []
        self._own = _Progress()
        if place is not None:
            self.origin["turn"] = turn = str(list(own["checkpoint_map"].values())[-1])
            with _LOCK:
                if (key := (id(turns[-1]), turn)) not in _TURNS:
                    _TURNS[key] = defaultdict(_Progress)
                    weakref.finalize(turns[-1], _TURNS.pop, key)
                if self.tool in tools:
                    self._earlier = [_TURNS[key][at] for at in range(place) if calls[at]["name"] in tools]
                    self._own = _TURNS[key][place]
            # Without a checkpointer each run of a thread starts with no messages, and is not a step back.
            if self._can_pause or own.get("thread_id") is None:
                self.origin["calls"] = recent(call["id"] for message in turns for call in message.tool_calls)
        self._name(own.get("thread_id"), messages, [turn.tool_calls for turn in turns], tools)

    def _name(
        self, thread: object, messages: list[Any], turns: list[list[Any]], tools: Collection[str]
    ) -> None:
        # The last part names this one step.
        graph = self._task.rpartition("|")[0]
        if graph or thread is None:
            firsts = [next((call["id"] for call in calls if call["name"] in tools), None) for calls in turns]
            if ids := [str(first) for first in firsts if first]:
                prompt = next((message.text for message in messages if isinstance(message, HumanMessage)), "")
                self.origin |= inferred(prompt, ids[:-1], ids[-1])
            elif graph:
                self.origin |= {"conversation": graph, "is_inferred": True, "may_be_renamed": True}
        if graph:
            self.origin["agent"] = self.origin.pop("conversation")
        if thread is not None:
            self.origin["conversation"] = str(thread)

    def wait(self) -> None:
        """Wait until the turn's earlier calls have ended. If one of them paused, this one must too."""
        concurrent.futures.wait([earlier.begun for earlier in self._earlier[-1:]], _GRACE_SECONDS)
        for earlier in self._earlier:
            if earlier.begun.done():
                self._follow(earlier.ended.result())

    async def await_earlier(self) -> None:
        """Do as `wait` does. `asyncio.wait` is used since it does not cancel what it waits for."""
        if self._earlier:
            await asyncio.wait([asyncio.wrap_future(self._earlier[-1].begun)], timeout=_GRACE_SECONDS)
        for earlier in self._earlier:
            if earlier.begun.done():
                await asyncio.wait([asyncio.wrap_future(earlier.ended)])
                self._follow(earlier.ended.result())

    def _follow(self, pause: BaseException | None) -> None:
        if pause:
            # Calls that share a task must raise the same pause, since only one of theirs is kept.
            raise pause if vars(pause)["task"] == self._task else _for_task(type(pause)(), self._task)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        _settle(self._own.begun, None)
        try:
            yield
        except BaseException as error:
            _settle(self._own.ended, error if hasattr(error, "task") else None)
            raise
        finally:
            _settle(self._own.ended, None)

    def approved(self, call: ToolCall, approve: Approve) -> ToolReply:
        """Make a write, after a pause if it needs one. LangGraph runs this again when the person has answered."""
        approval = Approval(call, approve, f"{self._task} {self.origin['call_id']}")
        try:
            held = approval.held()
            # If it is held, its earlier calls are those of another run, unless they are run again too.
            self._earlier = [earlier for earlier in self._earlier if not held or earlier.begun.done()]
            self.wait()
            if not held:
                proposal, asks = approval.prepare()
                if not asks:
                    return load(ToolReply, call.run("commit", proposal.to_dict(), {}))
                self._ask_first(approval, Held(proposal))
            answers = [self._interrupt(call, held.proposal) for _ in range(held.stale_answers + 1)]
            return load(ToolReply, call.run("decide_proposal", approval.id, _decision(answers[-1])))
        except GuardedEditsError as refusal:
            return refused(refusal)

    async def aapproved(self, call: ToolCall, approve: Approve) -> ToolReply:
        """Do as `approved` does, on a thread. It takes none while an earlier call, which may need one, runs."""
        if begun := [asyncio.wrap_future(earlier.ended) for earlier in self._earlier if earlier.begun.done()]:
            await asyncio.wait(begun)
        return await off_the_loop(lambda: self.approved(call, approve), may_wait=True)

    def _ask_first(self, approval: Approval, held: Held) -> NoReturn:
        """Pause. An answer that is there already was given to some other question."""
        from langgraph.errors import GraphInterrupt

        if not self._can_pause:
            raise RuntimeError(
                "`approve` pauses the run, so it needs a graph with a checkpointer and a `thread_id`."
            )
        try:
            while True:
                self._interrupt(approval.call, held.proposal)
                held = held._replace(stale_answers=held.stale_answers + 1)
        except GraphInterrupt:
            approval.hold(held)
            raise

    def _interrupt(self, call: ToolCall, proposal: Proposal) -> object:
        from langgraph.errors import GraphInterrupt
        from langgraph.types import interrupt

        # As `HumanInTheLoopMiddleware` asks, so that the same interfaces can show it.
        request = {
            "action_requests": [{"name": call.name, "args": call.arguments, "description": proposal.diff}],
            "review_configs": [{"action_name": call.name, "allowed_decisions": ["approve", "reject"]}],
        }
        try:
            return interrupt(summary(proposal) | request)
        except GraphInterrupt as pause:
            raise _for_task(pause, self._task) from None


def _for_task(pause: BaseException, task: str) -> BaseException:
    vars(pause)["task"] = task
    return pause


def _decision(answer: Any) -> Decision:
    """Only True, "approve", or a choice of hunks or a note, writes anything."""
    match answer:
        case {"decisions": [{"type": "approve"}]} | True:
            return {}
        case {"decisions": [{"type": "reject", "message": note}]}:
            return {"hunks": [], "note": note}
        case Mapping() if answer and set(answer) <= {"hunks", "note"}:
            return answer
    return {"hunks": []}
