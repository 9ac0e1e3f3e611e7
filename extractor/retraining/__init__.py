"""A site's corrections, the models retrained on them, and the pipeline that uses both."""

from extractor.retraining.current import current_pipeline
from extractor.retraining.job import retrain

__all__ = ["current_pipeline", "retrain"]
