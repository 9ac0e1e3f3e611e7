CREATE TABLE registry.audits (
    audit_id    integer PRIMARY KEY,
    seed        bigint NOT NULL,
    first_date  date,
    last_date   date,
    populations jsonb NOT NULL,
    drawn_by    text NOT NULL,
    drawn_at    timestamptz NOT NULL DEFAULT clock_timestamp(),
    result      jsonb,
    scored_at   timestamptz
);
COMMENT ON TABLE registry.audits IS 'One row a random sample that was drawn to measure the extractor''s accuracy.';
COMMENT ON COLUMN registry.audits.audit_id IS 'Numbers the audits.';
COMMENT ON COLUMN registry.audits.seed IS 'The same seed draws the same sample from the same registry.';
COMMENT ON COLUMN registry.audits.first_date IS 'The first day of the exams that it was drawn from. Null for no bound.';
COMMENT ON COLUMN registry.audits.last_date IS 'Their last day. Null for no bound.';
COMMENT ON COLUMN registry.audits.populations IS 'How many exams each stratum had at the draw.';
COMMENT ON COLUMN registry.audits.drawn_by IS 'Who drew it.';
COMMENT ON COLUMN registry.audits.drawn_at IS 'When they did.';
COMMENT ON COLUMN registry.audits.result IS 'What ctreg audit report last gave, as its --json prints it.';
COMMENT ON COLUMN registry.audits.scored_at IS 'When that was.';

-- No foreign key to reports: one that is deleted keeps its place, which the weights of the others depend on.
CREATE TABLE registry.audit_reports (
    audit_id  integer REFERENCES registry.audits ON DELETE CASCADE,
    report_id text,
    position  integer NOT NULL,
    stratum   text NOT NULL,
    PRIMARY KEY (audit_id, report_id)
);
COMMENT ON TABLE registry.audit_reports IS 'One row a report that an audit drew. No report of its patient ever trains.';
COMMENT ON COLUMN registry.audit_reports.audit_id IS 'Its row in audits.';
COMMENT ON COLUMN registry.audit_reports.report_id IS 'The report. The id stays here when the report is deleted.';
COMMENT ON COLUMN registry.audit_reports.position IS 'Its place in the order of reading, from 0.';
COMMENT ON COLUMN registry.audit_reports.stratum IS
    'By the extractor''s answer at the draw: staged, staged_flagged, suspect, screened, nodule or clear.';

CREATE TABLE registry.audit_readings (
    audit_id  integer,
    report_id text,
    review_id bigint NOT NULL REFERENCES registry.reviews ON DELETE CASCADE,
    extracted jsonb NOT NULL,
    accepted  jsonb NOT NULL,
    version   text NOT NULL,
    PRIMARY KEY (audit_id, report_id),
    FOREIGN KEY (audit_id, report_id) REFERENCES registry.audit_reports ON DELETE CASCADE
);
CREATE INDEX ON registry.audit_readings (review_id);
COMMENT ON TABLE registry.audit_readings IS 'One row a report that a registrar accepted in an audit.';
COMMENT ON COLUMN registry.audit_readings.audit_id IS 'Its row in audits.';
COMMENT ON COLUMN registry.audit_readings.report_id IS 'The report.';
COMMENT ON COLUMN registry.audit_readings.review_id IS 'The acceptance, in reviews. Once that is undone, the report is unread again.';
COMMENT ON COLUMN registry.audit_readings.extracted IS 'The extractor''s own record at that moment.';
COMMENT ON COLUMN registry.audit_readings.accepted IS 'The record that the registrar accepted.';
COMMENT ON COLUMN registry.audit_readings.version IS 'The model_version and rules_version that made extracted, with a slash between.';

-- Analysts read the results, which the summary page shows.
CREATE OR REPLACE PROCEDURE registry.admit_analyst(analyst name) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA registry TO %I', analyst);
    EXECUTE format(
        'GRANT SELECT ON registry.reports, registry.lesions, registry.tumors, registry.nodules, registry.lymph_nodes,
             registry.findings, registry.invasions, registry.metastases, registry.staging, registry.screening,
             registry.fleischner, registry.evidence, registry.quarantine, registry.runs, registry.quality_results,
             registry.held_batches, registry.exams, registry.exam_facts, registry.patients, registry.stage_reasons,
             registry.stage_by_year, registry.cancer_facts, registry.nodule_timelines, registry.follow_ups,
             registry.lung_rads_by_year, registry.overdue_follow_ups, registry.cases, registry.case_exams,
             registry.recommendations, registry.statements, registry.outcomes, registry.audits TO %I',
        analyst
    );
END $$;

DO $$
DECLARE
    analyst name;
BEGIN
    -- A role that was given only some tables by hand gets no more.
    FOR analyst IN
        SELECT pg_get_userbyid(grantee) FROM pg_class, aclexplode(relacl)
        WHERE relnamespace = 'registry'::regnamespace AND relname IN ('reports', 'staging', 'held_batches')
          AND privilege_type = 'SELECT' AND grantee NOT IN (0, relowner)
        GROUP BY grantee HAVING count(DISTINCT relname) = 3
    LOOP
        CALL registry.admit_analyst(analyst);
    END LOOP;
END $$;
