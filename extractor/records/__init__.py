"""The plain types that stages hand on. Nothing here imports a stage."""
