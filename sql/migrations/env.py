"""Alembic's entry point. ctreg hands it a connection whose transaction holds the write lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table_schema="registry")
context.run_migrations()
