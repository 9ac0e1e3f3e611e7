"""Alembic's entry point. ctreg hands it a connection whose transaction holds the write lock."""

from alembic import context

connection = context.config.attributes["connection"]
context.configure(connection=connection, version_table_schema="registry")
context.run_migrations()

# A migration only names the patients whose history it outdates, since today's code needs today's schema.
patients, alone = (context.config.attributes.get(name, []) for name in ("outdated_patients", "outdated_reports"))
if patients or alone:
    from extractor.registry.history import rebuild_owners
    from extractor.registry.outside import Owner

    rebuild_owners(connection, [*map(Owner, patients), *(Owner(None, report_id) for report_id in alone)])
