"""Add the analysts' views, and take preliminary reports out of patients' histories."""

from pathlib import Path

from alembic import context, op

revision = "0003"
down_revision = "0002"

_PRELIMINARY = "FROM registry.reports WHERE status = 'ok' AND report_status = 'preliminary'"


def upgrade() -> None:
    connection = op.get_bind()
    for table in ("exam_history", "nodules", "tumor_cases"):
        connection.exec_driver_sql(f"DELETE FROM registry.{table} WHERE report_id IN (SELECT report_id {_PRELIMINARY})")
    patients = connection.exec_driver_sql(f"SELECT DISTINCT patient_id {_PRELIMINARY} AND patient_id IS NOT NULL")
    context.config.attributes.setdefault("outdated_patients", []).extend(patients.scalars())
    script = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
    connection.exec_driver_sql(script, execution_options={"no_parameters": True})
