"""Conversations, order and approval in each real framework."""

import contextlib
import pickle
import shutil
import subprocess
import sys

import pausing
import pytest
from pausing import Outcome
from trees import STATE, fill

LINES = "".join(f"line {number}\n" for number in range(1, 31))
BOTH = LINES.replace("line 3\n", "three\n").replace("line 28\n", "twenty-eight\n")
READ, WRITE = ("read_file", {"path": "a.txt"}), ("write_file", {"path": "a.txt", "text": BOTH})
MAIN = [pausing.LangChain, pausing.DeepAgents, pausing.PydanticAi, pausing.OpenAiAgents]
QUICK = [*MAIN, pausing.AsyncLangChain, pausing.AsyncDeepAgents, pausing.ToolNode, pausing.Subgraph]
ALL = [*QUICK, pausing.ClaudeAgentSdk]


def edit(old, new, path="a.txt", **more):
    return "edit_file", {"path": path, "edits": [{"old_string": old, "new_string": new, **more}]}


def in_each(frameworks):
    return pytest.mark.parametrize("framework", frameworks, ids=lambda kind: kind.__name__)


@pytest.fixture
def root(tmp_path):
    return fill(tmp_path / "root", {"a.txt": LINES, "b.txt": "b\n", "draft.txt": "draft\n"})


def text(root, path="a.txt"):
    return (root / path).read_text()


@in_each([*MAIN, pausing.ClaudeAgentSdk])
def test_a_run_resumes_in_a_new_process_after_a_person_changed_the_file(framework, root):
    def in_a_process(paused=None, answer=None):
        sent = pickle.dumps([framework.__name__, root, turns, paused and list(vars(paused).values()), answer])
        done = subprocess.run(
            [sys.executable, pausing.__file__], input=sent, stdout=subprocess.PIPE, check=True
        )
        return Outcome(*pickle.loads(done.stdout))

    draft = [("read_file", {"path": "draft.txt"})], [("write_file", {"path": "draft.txt", "text": "new\n"})]
    turns = [[READ], draft[0], [WRITE], draft[1]]
    paused = in_a_process()
    assert ("-line 3\n+three\n" in paused.asked[0]["diff"], text(root)) == (True, LINES)
    fill(root, {"a.txt": LINES.replace("line 15\n", "line 15\nby a person\n")})
    assert in_a_process(paused, True).asked == []
    assert text(root) == BOTH.replace("line 15\n", "line 15\nby a person\n")
    # The first process read this, and the second replaced it.
    assert text(root, "draft.txt") == "new\n"


@in_each(ALL)
def test_only_what_was_shown_is_written(framework, root):
    turns = [[edit("line 30", "last", replace_all=True)]]
    paused = framework(root, True).run(turns)
    fill(root, {"a.txt": "line 30 again\n" + LINES})
    framework(root, True).run(turns, paused, True)
    assert text(root) == "line 30 again\n" + LINES.replace("line 30", "last")


@in_each(QUICK)
def test_a_change_to_the_same_lines_is_kept(framework, root):
    turns = [[READ], [WRITE]]
    paused = framework(root, True).run(turns)
    fill(root, {"a.txt": (own := LINES.replace("line 3\n", "mine\n"))})
    assert (
        "has changed in or near those lines"
        in framework(root, True).run(turns, paused, True).told["call_1_0"]
    )
    assert text(root) == own


@in_each(ALL)
def test_some_hunks_and_a_note(framework, root):
    turns = [[READ], [WRITE]]
    paused = framework(root, True).run(turns)
    answer = {"hunks": [paused.asked[0]["files"][0]["hunks"][1]["id"]], "note": "Keep line 3."}
    told = framework(root, True).run(turns, paused, answer).told["call_1_0"]
    assert text(root) == LINES.replace("line 28\n", "twenty-eight\n")
    assert ("+three" in told, "Keep line 3." in told) == (True, True)


@in_each(ALL)
def test_a_rejection_writes_nothing(framework, root):
    turns = [[("delete_file", {"path": "a.txt"})]]
    paused = framework(root, True).run(turns)
    assert [file["action"] for file in paused.asked[0]["files"]] == ["deleted"]
    assert (framework(root, True).run(turns, paused, False).asked, text(root)) == ([], LINES)


@in_each(QUICK)
@pytest.mark.parametrize("answers", [[True, False, True], [False, True, False]])
def test_each_write_of_a_turn_gets_its_own_answer(framework, root, answers):
    turns = [[edit("line 30", "x\n"), edit("b", "x", "b.txt"), edit("draft", "x", "draft.txt")]]
    outcome, seen = framework(root, True).run(turns), []
    while outcome.asked:
        places = [int(asked["call_id"][-1]) for asked in outcome.asked]
        seen += places
        outcome = framework(root, True).run(turns, outcome, [answers[at] or False for at in places])
    assert seen == [0, 1, 2]
    assert ["x" in text(root, path) for path in ["a.txt", "b.txt", "draft.txt"]] == answers


@in_each(ALL)
def test_an_answer_never_counts_for_another_proposal(framework, root):
    turns = [[edit("line 30", "last", replace_all=True)]]
    paused = framework(root, True).run(turns)
    shutil.rmtree(root / STATE / "proposals")
    fill(root, {"a.txt": (own := "line 30 again\n" + LINES)})
    if framework is pausing.ClaudeAgentSdk:
        # Its question is asked anew in each process, with the diff that is then committed.
        assert "+last again" in framework(root, True).run(turns, paused, []).asked[0]["diff"]
        return
    outcome = framework(root, True).run(turns, paused, True)
    assert text(root) == own
    if outcome.asked:
        assert "+last again" in outcome.asked[0]["diff"]
        framework(root, True).run(turns, outcome, True)
        assert text(root) == own.replace("line 30", "last")
    else:
        assert "Send the call again" in outcome.told["call_0_0"]


@in_each(QUICK)
def test_a_refusal_asks_nobody(framework, root):
    outcome = framework(root, True).run([[WRITE, edit("absent", "x", "b.txt")]])
    assert (outcome.asked, "have not read it" in outcome.told["call_0_0"]) == ([], True)


@in_each(QUICK)
def test_a_read_after_a_paused_write_is_never_taken_for_its_result(framework, root):
    turns = [[edit("line 30", "last"), READ]]
    told = framework(root, True).run(turns, framework(root, True).run(turns), True).told
    assert "last" in told["call_0_1"] or "before this change was approved" in told["call_0_0"]


@in_each(QUICK)
@pytest.mark.parametrize("approve", [False, lambda proposal: False], ids=["at once", "through a proposal"])
def test_a_turns_calls_keep_their_order(framework, root, approve):
    running = framework(root, approve)
    for run in range(40 if framework in MAIN and not approve else 8):
        fill(root, {"a.txt": f"old {run}\n"})
        told = running.run([[READ, edit("old", "new"), READ]], user=str(run)).told
        assert (f"old {run}" in told["call_0_0"], f"new {run}" in told["call_0_2"]) == (True, True)


@in_each(ALL)
def test_one_set_of_tools_keeps_users_apart(framework, root):
    running = framework(root)
    running.run([[READ]], user="reader")
    assert "have not read it" in running.run([[WRITE]], user="other").told["call_0_0"]
    assert text(root) == LINES


@in_each([pausing.LangChain, pausing.PydanticAi, pausing.OpenAiAgents])
@pytest.mark.parametrize("approve", [False, lambda proposal: False], ids=["at once", "through a proposal"])
def test_a_turns_line_numbers_are_those_that_the_model_read(framework, root, approve):
    class WithEditor(framework):
        def offer(self):
            self.toolbox = pausing.Toolbox(workspace=pausing.Workspace(root), tools=["str_replace_editor"])
            return super().offer()

    def editor(command, **more):
        return "str_replace_editor", {"command": command, "path": "a.txt", **more}

    inserts = [editor("insert", insert_line=line, new_str=f"after {line}\n") for line in (2, 20)]
    WithEditor(root, approve).run([[editor("view")], inserts])
    assert text(root) == LINES.replace("line 2\n", "line 2\nafter 2\n").replace(
        "line 20\n", "line 20\nafter 20\n"
    )


MOVE = "move_file", {"path": "a.txt", "to": "old.txt"}
MOVING = [kind for kind in ALL if not issubclass(kind, pausing.DeepAgents)]


@in_each(MOVING[:-1])
def test_a_write_never_passes_a_paused_one_to_its_file(framework, root):
    running, turns = framework(root, lambda proposal: proposal.tool == "move_file"), [[READ], [MOVE, WRITE]]
    outcome = running.run(turns)
    assert text(root) == LINES
    assert running.run(turns, outcome, True).asked == []
    assert text(root, "old.txt") == LINES


@in_each(MOVING[:-1])
def test_writes_that_need_no_approval_build_on_each_other(framework, root):
    framework(root, lambda proposal: False).run([[READ], [MOVE, WRITE, edit("three", "3")]])
    assert (text(root, "old.txt"), text(root)) == (LINES, BOTH.replace("three", "3"))


@in_each(MAIN)
def test_a_read_in_the_same_turn_does_not_allow_a_replacement(framework, root):
    running = framework(root, lambda proposal: proposal.tool == "edit_file")
    turns = [[READ], [edit("b", "x", "b.txt")], [READ, WRITE]]
    paused = running.run(turns)
    fill(root, {"a.txt": LINES + "mine\n"})
    assert "had not seen its text yet" in running.run(turns, paused, True).told["call_2_1"]
    assert text(root) == LINES + "mine\n"


@in_each(MAIN)
def test_a_run_that_goes_back_does_not_know_what_it_read_later(framework, root):
    running = framework(root, lambda proposal: proposal.files[0].path == "b.txt")
    start = [[READ], [edit("b", "x", "b.txt")]]
    paused = running.run(start)
    fill(root, {"a.txt": LINES + "mine\n"})
    running.run([*start, [("read_file", {"path": "b.txt"})], [READ]], paused, True)
    assert "Read it" in running.run([*start, [WRITE]], paused, True).told["call_2_0"]
    assert text(root) == LINES + "mine\n"


@pytest.mark.parametrize("answer", [{"hunk": []}, {"hunks": "h0"}, {"hunks": ["h0"]}])
@in_each([pausing.LangChain, pausing.PydanticAi, pausing.OpenAiAgents])
def test_a_malformed_decision_writes_nothing(framework, root, answer):
    running, turns = framework(root, True), [[edit("line 30", "last")]]
    paused = running.run(turns)
    raises = (
        pytest.raises((TypeError, ValueError))
        if framework is pausing.OpenAiAgents
        else contextlib.nullcontext()
    )
    with raises:
        running.run(turns, paused, answer)
    assert text(root) == LINES


def test_openai_agents_decide_for_a_sub_agent(root):
    class Delegating(pausing.OpenAiAgents):
        def offer(self):
            from agents import Agent
            from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

            def respond(request):
                is_done = any("output" in item for item in request.input)
                sent = {
                    "path": "a.txt",
                    "edits": [*edit("line 3\n", "three\n")[1]["edits"], *edit("line 30", "x")[1]["edits"]],
                }
                return [
                    assistant_message("done") if is_done else function_call("edit_file", sent, call_id="own")
                ]

            model = ScriptedModel([ModelStep.respond(respond)] * 3)
            return [Agent(name="helper", model=model, tools=super().offer()).as_tool("helper", "Helps.")]

    turns = [[("helper", {"input": "Go."})]]
    paused = Delegating(root, True).run(turns)
    Delegating(root, True).run(turns, paused, {"hunks": [paused.asked[0]["files"][0]["hunks"][0]["id"]]})
    assert text(root) == LINES.replace("line 3\n", "three\n")


def test_deepagents_asks_for_a_tool_of_the_users_own_and_not_for_a_long_result(root):
    class Custom(pausing.DeepAgents):
        def graph(self, model, saver):
            from deepagents import create_deep_agent

            def note(file_path: str) -> str:
                """Writes a note, or talks at length."""
                return (
                    "word\n" * 50_000 if file_path == "/long" else str(self.offered.write(file_path, "note"))
                )

            return create_deep_agent(model, [note], backend=self.offered, checkpointer=saver)

    outcome = Custom(root, True).run([[("note", {"path": "long"})], [("note", {"path": "n.txt"})]])
    assert ([asked["files"][0]["path"] for asked in outcome.asked], (root / "n.txt").exists()) == (
        ["n.txt"],
        False,
    )
    assert list((root / "large_tool_results").iterdir())


def test_openai_agents_always_approve(root):
    running, turns = pausing.OpenAiAgents(root, True), [[edit("line 30", "x")], [edit("b", "x", "b.txt")]]
    running.always = True
    assert running.run(turns, running.run(turns), True).asked == []
    assert (text(root)[-2:], text(root, "b.txt")) == ("x\n", "x\n")


def test_openai_agents_apply_patch(root):
    class Patching(pausing.OpenAiAgents):
        def offer(self):
            from guarded_edits.openai_agents import apply_patch_tool

            return [apply_patch_tool(self.root, approve=True)]

        def item(self, name, sent, id):
            from openai.types.responses import ResponseApplyPatchToolCall

            return ResponseApplyPatchToolCall(
                id=id, call_id=id, type="apply_patch_call", status="completed", operation=sent
            )

    turns = [[("apply_patch", {"type": "update_file", "path": "a.txt", "diff": "@@\n-line 30\n+last\n"})]]
    paused = Patching(root).run(turns)
    assert ("+last" in paused.asked[0]["diff"], text(root)) == (True, LINES)
    fill(root, {"a.txt": "line 30\n" + LINES})
    Patching(root).run(turns, paused, True)
    assert text(root) == "line 30\n" + LINES.replace("line 30", "last")


def test_a_run_that_may_go_on_from_another_reads_again_only_what_some_run_read(root):
    running = pausing.OpenAiAgents(root)
    running.run([[READ]], user="first")
    fill(root, {"a.txt": "a person's work\n"})
    told = running.run([[("delete_file", {"path": path}) for path in ("a.txt", "b.txt")]], user="second").told
    assert "Read it" in told["call_0_0"]
    assert [(root / path).exists() for path in ("a.txt", "b.txt")] == [True, False]


@pytest.mark.parametrize(
    ("answer", "is_written"),
    [
        ({"decisions": [{"type": "approve"}]}, True),
        ({"decisions": [{"type": "reject", "message": "No."}]}, False),
        ({"approved": False}, False),
        ("no", False),
        (1, False),
    ],
)
def test_langgraph_writes_only_on_a_clear_yes(root, answer, is_written):
    running, turns = pausing.LangChain(root, True), [[edit("line 30", "last")]]
    running.run(turns, running.run(turns), answer)
    assert ("last" in text(root)) == is_written


def test_langgraph_without_a_thread_infers_each_conversation_even_from_trimmed_messages(root):
    from guarded_edits.langchain import tools
    from langchain.agents import create_agent
    from langchain.agents.middleware import before_model
    from langchain_core.messages import RemoveMessage
    from test_drop_ins import calling

    @before_model
    def trim(state, runtime):
        return {"messages": [RemoveMessage(id=message.id) for message in state["messages"][1:-2]]}

    offered, other = (
        tools(pausing.Toolbox(workspace=pausing.Workspace(root))),
        ("read_file", {"path": "b.txt"}),
    )
    create_agent(calling(READ, None), offered).invoke({"messages": ["One."]})
    create_agent(calling(WRITE, None), offered).invoke({"messages": ["Two."]})
    assert text(root) == LINES
    create_agent(calling(READ, other, other, WRITE, None), offered, middleware=[trim]).invoke(
        {"messages": ["Three."]}
    )
    assert text(root) == BOTH


def test_approval_without_a_checkpointer_says_so(root):
    from guarded_edits.langchain import tools
    from langchain.agents import create_agent
    from test_drop_ins import calling

    offered = tools(pausing.Toolbox(workspace=pausing.Workspace(root)), approve=True)
    with pytest.raises(RuntimeError, match="checkpointer"):
        create_agent(calling(edit("line 30", "x"), None), offered).invoke({"messages": ["Go."]})
    assert text(root) == LINES
