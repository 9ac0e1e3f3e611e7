-- Cancers whose stage would be higher if what is only possible were confirmed, latest first
SELECT patient_id, report_id, first_date, t, n, m, stage_group, upper_group
FROM registry.stage_reasons
WHERE upper_group IS DISTINCT FROM stage_group AND upper_group IS NOT NULL
ORDER BY first_date DESC NULLS LAST, report_id;
