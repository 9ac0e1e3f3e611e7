"""The registry for analysts: exports, the summary page and the data dictionary. Nothing here writes to it."""
