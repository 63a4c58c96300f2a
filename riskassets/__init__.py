"""The risk factors of SEC 10-K filings, as a warehouse. For notebooks, see `riskassets.api`."""

import os

# These libraries report usage unless told not to before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["GX_ANALYTICS_ENABLED"] = "false"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
