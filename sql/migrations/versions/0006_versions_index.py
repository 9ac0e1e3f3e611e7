"""Let a nightly run compare every report's time of saving without reading past its text."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    # In the order of bytes, which is the quickest to sort a source's ids into.
    op.execute("""
        CREATE INDEX source_reports_versions ON registry.source_reports (report_id COLLATE "C")
        INCLUDE (updated_at, row_count)
    """)
