"""The runtimes that can run a model. Each is imported only when it is chosen."""

import os

# Both runtimes send usage data unless these are set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
