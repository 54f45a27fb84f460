"""Times contenders in turns, so that a slow moment of the machine falls on all of them."""

import statistics
import time

SECONDS = 0.5


def fresh(text):
    """An equal string that has nothing cached on it."""
    return "".join([text[:1], text[1:]])


def race(text, contenders, same=lambda output: output):
    """Each contender's median microseconds on a fresh copy of `text`. Their outputs must agree."""
    outputs = [same(contender(fresh(text))) for contender in contenders.values()]
    assert all(output == outputs[0] for output in outputs), "the outputs differ"
    batch = max(1, 20_000 // len(text)) if text else 1
    samples, deadline = {name: [] for name in contenders}, time.perf_counter() + SECONDS
    while time.perf_counter() < deadline or len(samples[next(iter(samples))]) < (7 if text else 3):
        for name, contender in contenders.items():
            copies = [fresh(text) for _ in range(batch)]
            start = time.perf_counter_ns()
            for copy in copies:
                contender(copy)
            samples[name].append((time.perf_counter_ns() - start) / batch / 1000)
    return {name: statistics.median(times) for name, times in samples.items()}


def over_calls(workload, apply):
    """A contender for one call's edits, or for a recording's calls one after another."""
    if "edits" in workload:
        return lambda text: apply(text, workload["edits"])

    def replay(text):
        for edits in workload["calls"]:
            output = apply(text, edits)
            text = output[0]
        return output

    return replay
