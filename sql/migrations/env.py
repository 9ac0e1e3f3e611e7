"""Alembic's entry point. ctreg hands it a connection whose transaction holds the write lock."""

from alembic import context

_PATIENTS_AT_ONCE = 500

connection = context.config.attributes["connection"]
context.configure(connection=connection, version_table_schema="registry")
context.run_migrations()

# A migration only names the patients whose history it outdates, since today's code needs today's schema.
if patients := context.config.attributes.get("outdated_patients"):
    from extractor.registry.history import rebuild_history

    for start in range(0, len(patients), _PATIENTS_AT_ONCE):
        rebuild_history(connection, patients[start : start + _PATIENTS_AT_ONCE], {})
