"""A chat's page in Chromium, under the official AppBridge."""

import contextlib
import functools
import subprocess

from support import ROOT, http_server

# The least that a host may give, and what the specification's own example gives.
SANDBOXES = ["allow-scripts", "allow-scripts allow-same-origin allow-forms"]


@functools.cache
def bundle():
    command = [
        "npx",
        "esbuild",
        "tests/python/helpers/host.mjs",
        "--bundle",
        "--format=esm",
        "--log-level=error",
    ]
    return subprocess.check_output(command, cwd=ROOT, text=True)


@contextlib.contextmanager
def chatting(browser, store, *flags):
    """The page is at the server's own origin. `asked` has each request for anything else."""
    with http_server("--store", store, "--apps", *flags) as server, browser.new_context() as context:
        page, origin = context.new_page(), f"http://127.0.0.1:{server.port}"
        page.asked = []
        page.set_default_timeout(20_000)
        page.route("**/*", lambda route: (page.asked.append(route.request.url), route.abort()))
        page.route(f"{origin}/mcp", lambda route: route.fulfill(response=route.fetch()))
        page.route(
            f"{origin}/host.js", lambda route: route.fulfill(body=bundle(), content_type="text/javascript")
        )
        html = "<!doctype html><meta charset=utf-8><script type=module src=host.js></script><body>"
        page.route(f"{origin}/", lambda route: route.fulfill(body=html, content_type="text/html"))
        page.goto(origin)
        page.wait_for_function("window.show !== undefined")
        page.call = lambda tool, **arguments: page.evaluate("([n, a]) => call(n, a)", [tool, arguments])[
            "structuredContent"
        ]
        page.show = lambda sandbox=SANDBOXES[1], **arguments: page.evaluate(
            "([a, s]) => show(a, s)", [arguments, sandbox]
        )
        page.app = page.frame_locator("iframe").frame_locator("iframe")
        page.in_app = lambda script: page.app.locator("html").evaluate(script)
        yield page
        page.unroute_all(behavior="ignoreErrors")
