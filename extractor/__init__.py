"""ctreg: chest CT reports in, cancer registry rows out."""

import os

# These libraries report to their makers unless told not to before they are imported. Every process of ctreg runs this
# file first, and its children inherit the switches.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", GX_ANALYTICS_ENABLED="false")
