"""Runs and backfills: their settings, their batches, and the remedies for what they hold back."""
