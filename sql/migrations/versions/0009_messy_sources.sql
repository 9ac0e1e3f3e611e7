-- Changes that leave updated_at alone, and addenda that are cancelled

ALTER TABLE registry.source_reports ADD checksum bigint, ADD is_addendum boolean NOT NULL DEFAULT false;
ALTER TABLE registry.pending_reports ADD checksum bigint, ADD is_addendum boolean NOT NULL DEFAULT false;
COMMENT ON COLUMN registry.source_reports.checksum IS
    'Of its patient, dates, accession, status and procedure in the source. When it changes, the report is read again.';
COMMENT ON COLUMN registry.pending_reports.checksum IS 'As in source_reports.';
COMMENT ON COLUMN registry.source_reports.is_addendum IS 'It is cancelled, and was an addendum before. So its report stands.';
COMMENT ON COLUMN registry.pending_reports.is_addendum IS 'As in source_reports.';

DROP INDEX registry.source_reports_versions, registry.source_reports_accession_idx;
CREATE INDEX source_reports_versions ON registry.source_reports (report_id COLLATE "C")
    INCLUDE (updated_at, row_count, checksum);
CREATE INDEX source_reports_exams ON registry.source_reports (accession, patient_id, exam_date) WHERE accession IS NOT NULL;

-- Patient ids that many people share

ALTER TABLE registry.reports ADD shared_patient_id text;
CREATE INDEX ON registry.reports (shared_patient_id, status) WHERE shared_patient_id IS NOT NULL;
COMMENT ON COLUMN registry.reports.shared_patient_id IS
    'The source''s patient id, where it is on too many exams to be one person''s. patient_id is then null.';
COMMENT ON COLUMN registry.reports.accession IS 'The exam''s number in the source. One patient''s reports that share it are of one exam.';

-- The bond to the source

ALTER TABLE registry.source ADD is_first_identity boolean NOT NULL DEFAULT true, ADD fields text[] NOT NULL DEFAULT '{}';
ALTER TABLE registry.source ALTER is_first_identity SET DEFAULT false;
COMMENT ON COLUMN registry.source.is_first_identity IS 'Whether identity is still as release 0.1.0 wrote it. The next job completes it.';
COMMENT ON COLUMN registry.source.fields IS 'The fields that the last job read. A job stops if the column of one is gone.';
-- A registry that only backfills have filled has no mapping.
UPDATE registry.source SET fields = CASE
    WHEN coalesce(next_mapping, mapping) IS NOT NULL
    THEN ARRAY(SELECT jsonb_object_keys(coalesce(next_mapping, mapping)::jsonb -> 0))
    ELSE (
        SELECT array_remove(ARRAY[
            CASE WHEN count(patient_id) > 0 THEN 'patient_id' END, CASE WHEN count(exam_date) > 0 THEN 'exam_date' END,
            CASE WHEN count(accession) > 0 THEN 'accession' END, CASE WHEN count(report_status) > 0 THEN 'report_status' END
        ], NULL) FROM registry.source_reports
    )
END;

ALTER TABLE registry.runs ADD read_from text, ADD nightly_cursor timestamp;
COMMENT ON COLUMN registry.runs.read_from IS 'The table and database that it read. Null if it never reached a source.';
COMMENT ON COLUMN registry.runs.nightly_cursor IS 'The cursor as this job left it: the latest updated_at that a finished run saw.';
UPDATE registry.runs SET (read_from, nightly_cursor) = (SELECT identity, cursor FROM registry.source)
WHERE run_id = (SELECT max(run_id) FROM registry.runs WHERE kind IN ('run', 'backfill'));

-- A column that is mapped to the status by mistake may hold anything.
UPDATE registry.reports SET reason = 'unknown_status: map its word under [source.statuses]; `ctreg init` lists the words'
WHERE status = 'quarantined' AND reason LIKE 'unknown\_status:%';
UPDATE registry.source_reports SET fault = 'unknown_status: map its word under [source.statuses]; `ctreg init` lists the words'
WHERE fault LIKE 'unknown\_status:%';
UPDATE registry.pending_reports SET fault = 'unknown_status: map its word under [source.statuses]; `ctreg init` lists the words'
WHERE fault LIKE 'unknown\_status:%';

-- Corrections outlive a report's absence

DROP FUNCTION registry.purge_corrections CASCADE;
ALTER TABLE registry.corrected_texts ADD missing_since timestamptz, ADD words_hash text, ADD gaps integer[];
COMMENT ON COLUMN registry.corrected_texts.made_from IS 'The report and its addenda.';
COMMENT ON COLUMN registry.corrected_texts.missing_since IS
    'When one of made_from left the source. Unless it comes back, this row and all that rests on it are purged 30 days later.';
COMMENT ON COLUMN registry.corrected_texts.words_hash IS
    'SHA-256 of the text without its layout. Corrections move to a new text that has the same.';
COMMENT ON COLUMN registry.corrected_texts.gaps IS 'The offsets of the text''s spaces, by which corrections are moved.';

CREATE OR REPLACE VIEW registry.site_terms AS
SELECT correction_id, language, lexicon_table, code, words, made_at AS valid_from, withdrawn_at AS valid_until
FROM registry.corrections
JOIN registry.corrected_texts USING (report_id, text_hash)
WHERE code IS NOT NULL AND missing_since IS NULL;

DROP FUNCTION registry.purge_decisions CASCADE;
ALTER TABLE registry.decisions ADD missing_since timestamptz;
COMMENT ON COLUMN registry.decisions.report_ids IS 'The reports that it was made on.';
COMMENT ON COLUMN registry.decisions.missing_since IS
    'When the last of those left the source. Unless one comes back, the decision is purged 30 days later.';
