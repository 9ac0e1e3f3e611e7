"""The pipeline, its workers, and which model and lexicon a site uses."""
