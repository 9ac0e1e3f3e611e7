"""Add cases, outcomes and people's decisions, and work out every patient's cancers and follow-ups anew."""

from pathlib import Path

from alembic import context, op

revision = "0008"
down_revision = "0007"

_OWNERS = {
    "outdated_patients": "SELECT DISTINCT patient_id FROM registry.exams WHERE patient_id IS NOT NULL",
    "outdated_reports": "SELECT report_id FROM registry.exams WHERE patient_id IS NULL",
}


def upgrade() -> None:
    connection = op.get_bind()
    script = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
    connection.exec_driver_sql(script, execution_options={"no_parameters": True})
    for name, query in _OWNERS.items():
        context.config.attributes.setdefault(name, []).extend(connection.exec_driver_sql(query).scalars())
