"""Each tool in its own framework's loop, with a scripted model."""

import os

# No framework may call out, whatever the user's environment says.
os.environ.update(LANGSMITH_TRACING_V2="false", OTEL_SDK_DISABLED="true")
