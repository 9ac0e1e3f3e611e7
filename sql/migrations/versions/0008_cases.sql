-- What a report advises and recalls

CREATE TABLE registry.recommendations (
    report_id text REFERENCES registry.reports ON DELETE CASCADE,
    position  integer,
    action    text NOT NULL CHECK (action IN ('ct', 'pet_ct', 'biopsy', 'referral', 'none')),
    side      registry.side,
    lobe      registry.lobe,
    soonest   integer,
    latest    integer,
    unit      text CHECK (unit IN ('days', 'weeks', 'months')),
    due_date  date,
    evidence  integer[][] NOT NULL,
    PRIMARY KEY (report_id, position)
);
COMMENT ON TABLE registry.recommendations IS 'The radiologist''s own advice on the lungs, one row a step that a report advises.';
COMMENT ON COLUMN registry.recommendations.action IS
    'ct, pet_ct, biopsy (bronchoscopy too), referral (to a specialist, a tumour board or surgery), or none: no follow-up is needed.';
COMMENT ON COLUMN registry.recommendations.side IS 'The side that it is about. Null where the advice names no lesion.';
COMMENT ON COLUMN registry.recommendations.soonest IS 'The start of the interval: 6 of 6-12 months. Null where none is given.';
COMMENT ON COLUMN registry.recommendations.latest IS 'The end of the interval: 12 of 6-12 months.';
COMMENT ON COLUMN registry.recommendations.unit IS 'Of the interval: days, weeks or months.';
COMMENT ON COLUMN registry.recommendations.due_date IS 'The end of the interval, counted from the exam.';

CREATE TABLE registry.statements (
    report_id text REFERENCES registry.reports ON DELETE CASCADE,
    position  integer,
    kind      text NOT NULL
              CHECK (kind IN ('known', 'treated', 'recurrence', 'second_primary', 'resected', 'resolved', 'benign')),
    side      registry.side,
    lobe      registry.lobe,
    evidence  integer[][] NOT NULL,
    PRIMARY KEY (report_id, position)
);
COMMENT ON TABLE registry.statements IS 'What a report says has become of a lung cancer or a lung lesion. Cases go by these.';
COMMENT ON COLUMN registry.statements.kind IS
    'Of a lung cancer: known (or proven), treated, recurrence, second_primary. resected: lung surgery. resolved: a lesion has gone. benign: one was proven so.';

-- What comes from outside the reports. None of it can be made again from the source.

CREATE TABLE registry.outcomes (
    outcome_id   integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    patient_id   text NOT NULL,
    outcome_date date NOT NULL,
    result       text NOT NULL CHECK (result IN ('confirmed', 'benign')),
    side         registry.side,
    lobe         registry.lobe,
    morphology   text CHECK (morphology ~ '^[89]\d{3}/[012369]$'),
    imported_by  text NOT NULL,
    imported_at  timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX ON registry.outcomes (patient_id);
COMMENT ON TABLE registry.outcomes IS 'One row a result from outside, such as a biopsy''s. Its case has it in outcome_ids.';
COMMENT ON COLUMN registry.outcomes.outcome_id IS 'Numbers the outcomes.';
COMMENT ON COLUMN registry.outcomes.patient_id IS 'The patient, as imported. See patient_merges for an id that has since been merged.';
COMMENT ON COLUMN registry.outcomes.outcome_date IS 'The day of the result.';
COMMENT ON COLUMN registry.outcomes.result IS 'confirmed: a primary lung cancer. benign: not one.';
COMMENT ON COLUMN registry.outcomes.morphology IS 'The ICD-O-3 morphology and behaviour, such as 8140/3.';
COMMENT ON COLUMN registry.outcomes.imported_by IS 'Who imported it.';
COMMENT ON COLUMN registry.outcomes.imported_at IS 'When they did.';

CREATE TABLE registry.patient_merges (
    former_id  text PRIMARY KEY,
    patient_id text NOT NULL
);
CREATE INDEX ON registry.patient_merges (patient_id);
COMMENT ON TABLE registry.patient_merges IS 'One row a patient id whose reports all went to another. Its outcomes follow them.';
COMMENT ON COLUMN registry.patient_merges.former_id IS 'The id that has no reports any more.';
COMMENT ON COLUMN registry.patient_merges.patient_id IS 'The id that has them now.';

-- No foreign keys: reports and cases are deleted and written anew whenever they change.
CREATE TABLE registry.decisions (
    decision_id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind           text NOT NULL CHECK (kind IN ('confirm', 'rule_out', 'close_ct', 'close_work_up')),
    patient_id     text,
    report_ids     text[] NOT NULL,
    anchors        jsonb NOT NULL,
    reason         text,
    effective_date date,
    made_by        text NOT NULL,
    made_on        date NOT NULL DEFAULT current_date,
    made_at        timestamptz NOT NULL DEFAULT clock_timestamp(),
    undone_by      text,
    undone_at      timestamptz
);
CREATE INDEX ON registry.decisions USING gin (report_ids);
COMMENT ON TABLE registry.decisions IS 'One row a person''s decision on a case or a follow-up. Holds their free text.';
COMMENT ON COLUMN registry.decisions.decision_id IS 'Numbers the decisions. Of those on a case, the latest that is not undone stands.';
COMMENT ON COLUMN registry.decisions.kind IS 'confirm or rule_out, of a case. close_ct or close_work_up, of a follow-up.';
COMMENT ON COLUMN registry.decisions.patient_id IS 'The patient at the time. The decision goes wherever its reports go.';
COMMENT ON COLUMN registry.decisions.report_ids IS 'The reports that it was made on. Deleting all of them at the source purges it.';
COMMENT ON COLUMN registry.decisions.anchors IS 'Those reports'' dates and lesions as they then were, by which its case is found again.';
COMMENT ON COLUMN registry.decisions.reason IS 'Why, in the person''s words.';
COMMENT ON COLUMN registry.decisions.effective_date IS 'The day that the person gave for it, such as that of the diagnosis.';
COMMENT ON COLUMN registry.decisions.made_by IS 'Who decided.';
COMMENT ON COLUMN registry.decisions.made_on IS 'The day on which they did, which counts where they gave no other.';
COMMENT ON COLUMN registry.decisions.made_at IS 'The time at which they did.';
COMMENT ON COLUMN registry.decisions.undone_by IS 'Who took it back.';
COMMENT ON COLUMN registry.decisions.undone_at IS 'When it was taken back; null while it stands.';

CREATE FUNCTION registry.purge_decisions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM registry.source_reports WHERE report_id = OLD.report_id) THEN
        DELETE FROM registry.decisions d
        WHERE report_ids @> ARRAY[OLD.report_id]
          AND NOT EXISTS (SELECT FROM registry.source_reports WHERE report_id = ANY(d.report_ids));
    END IF;
    RETURN NULL;
END $$;
-- Deferred, because an amended report is deleted and inserted again in one transaction.
CREATE CONSTRAINT TRIGGER purge_decisions AFTER DELETE ON registry.source_reports
DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION registry.purge_decisions();

-- Patient history. These rows are all written again once the migrations have run.

TRUNCATE registry.nodules, registry.lesion_history, registry.tumor_cases, registry.stage_reasons,
         registry.exam_history, registry.follow_ups;

CREATE TABLE registry.cases (
    case_id           uuid PRIMARY KEY,
    patient_id        text,
    report_id         text NOT NULL REFERENCES registry.reports ON DELETE CASCADE,
    standalone        boolean NOT NULL,
    side              registry.side,
    lobe              registry.lobe,
    icd_o_3_site      text NOT NULL,
    long_mm           registry.size,
    opened_for        text NOT NULL,
    status            text NOT NULL CHECK (status IN ('suspected', 'confirmed', 'ruled_out')),
    status_reason     text NOT NULL,
    status_source     text NOT NULL CHECK (status_source IN ('report', 'outcome', 'registrar')),
    status_report_id  text,
    decided_by        text,
    decision_id       bigint,
    disputed          boolean NOT NULL,
    first_seen_date   date,
    suspected_date    date,
    confirmed_date    date,
    ruled_out_date    date,
    days_to_diagnosis integer,
    last_report_id    text NOT NULL,
    last_date         date,
    morphology        text,
    outcome_ids       integer[] NOT NULL,
    nodule_id         uuid,
    tumor_id          uuid
);
CREATE INDEX ON registry.cases (report_id);
CREATE INDEX ON registry.cases (patient_id);
CREATE INDEX ON registry.cases (suspected_date) WHERE status = 'suspected';
COMMENT ON TABLE registry.cases IS
    'One row a patient and possible lung cancer, from final reports: every cancer of tumors, every lesion that calls for work-up, and those ruled out.';
COMMENT ON COLUMN registry.cases.case_id IS 'Stays the same while the patient and the place where it was first suspected do.';
COMMENT ON COLUMN registry.cases.report_id IS 'The report that first suspected it.';
COMMENT ON COLUMN registry.cases.standalone IS 'Its report has no patient_id, so other scans of it count separately.';
COMMENT ON COLUMN registry.cases.icd_o_3_site IS
    'ICD-O-3 topography: C34.1 to C34.3 by lobe, C34.0 for the hilum or main bronchus, C34.8 across lobes, and otherwise C34.9.';
COMMENT ON COLUMN registry.cases.long_mm IS 'The latest size in case_exams.';
COMMENT ON COLUMN registry.cases.opened_for IS
    'Why it is a case: called_cancer, possible_cancer, mass (over 30 mm), lung_rads (4B or 4X), biopsy_advised, pet_ct_advised, staged (for the exam''s indication or stated TNM), outcome or registrar.';
COMMENT ON COLUMN registry.cases.status IS 'suspected, confirmed or ruled_out.';
COMMENT ON COLUMN registry.cases.status_reason IS
    'Why it has its status: known_cancer, treated_cancer, resolved, proven_benign, outcome_confirmed, outcome_benign, registrar_confirmed or registrar_ruled_out. While it is suspected, the latest exam''s reason, as in opened_for.';
COMMENT ON COLUMN registry.cases.status_source IS 'Whose word the status is: report, outcome or registrar.';
COMMENT ON COLUMN registry.cases.status_report_id IS 'The report, where the status is a report''s word.';
COMMENT ON COLUMN registry.cases.decided_by IS 'The registrar, where the status is a registrar''s word.';
COMMENT ON COLUMN registry.cases.decision_id IS 'That registrar''s row in decisions.';
COMMENT ON COLUMN registry.cases.disputed IS 'A report, an outcome or a registrar says the opposite, and is outranked.';
COMMENT ON COLUMN registry.cases.first_seen_date IS 'The first exam that shows its nodule, suspected or not.';
COMMENT ON COLUMN registry.cases.suspected_date IS 'The first exam that stages it or calls for work-up.';
COMMENT ON COLUMN registry.cases.confirmed_date IS
    'The day that a registrar gave, else the outcome''s, else the first on which a report or a registrar confirmed it.';
COMMENT ON COLUMN registry.cases.ruled_out_date IS 'The same for ruling out.';
COMMENT ON COLUMN registry.cases.days_to_diagnosis IS
    'From suspected_date to confirmed_date. Null unless it is confirmed, and for a cancer that was known before.';
COMMENT ON COLUMN registry.cases.last_report_id IS 'Its latest report in case_exams.';
COMMENT ON COLUMN registry.cases.last_date IS 'The day of the latest exam in case_exams.';
COMMENT ON COLUMN registry.cases.morphology IS 'ICD-O-3 morphology, from the latest confirming outcome that gives one.';
COMMENT ON COLUMN registry.cases.outcome_ids IS 'Its rows in outcomes.';
COMMENT ON COLUMN registry.cases.nodule_id IS 'Its row in nodules. Null where no report describes the lesion.';
COMMENT ON COLUMN registry.cases.tumor_id IS 'Its row in tumors. Null if it is ruled out, or is neither staged nor confirmed.';

CREATE TABLE registry.case_exams (
    case_id   uuid REFERENCES registry.cases ON DELETE CASCADE,
    report_id text,
    position  integer,
    reason    text NOT NULL,
    PRIMARY KEY (case_id, report_id)
);
CREATE INDEX ON registry.case_exams (report_id);
COMMENT ON TABLE registry.case_exams IS 'One row a case and an exam that stages it or calls for its work-up.';
COMMENT ON COLUMN registry.case_exams.position IS 'The position of its lesion in lesions. Null where the report describes none.';
COMMENT ON COLUMN registry.case_exams.reason IS 'Why the exam belongs to a case, in the words of cases.opened_for.';

ALTER TABLE registry.nodules ADD icd_o_3_site text NOT NULL;
CREATE OR REPLACE VIEW registry.nodule_timelines AS
SELECT h.nodule_id, n.patient_id, h.report_id, r.exam_date, r.exam_date - n.first_date AS days_since_first,
       n.side, n.lobe, f.density, f.multiple, f.long_mm, f.short_mm, f.solid_mm, f.volume_mm3,
       h.match, h.interval_days, h.growth_mm, h.doubling_days, h.recist_like, n.icd_o_3_site
FROM registry.lesion_history h
JOIN registry.nodules n USING (nodule_id)
LEFT JOIN registry.lesion_facts f ON (f.report_id, f.position) = (h.report_id, h.position)
LEFT JOIN registry.reports r ON r.report_id = h.report_id;

-- A report stages one primary, so a cancer's stage is no longer always a report's.
ALTER TABLE registry.tumor_cases
    ADD edition smallint, ADD t text, ADD n text, ADD m text, ADD stage_group text,
    ADD t8 text, ADD n8 text, ADD m8 text, ADD group8 text, ADD t9 text, ADD n9 text, ADD m9 text, ADD group9 text,
    ADD flags text[], ADD status text NOT NULL, ADD case_id uuid NOT NULL, ADD synchronous boolean NOT NULL,
    ADD stage_position integer, ADD icd_o_3_site text NOT NULL, ADD morphology text;
COMMENT ON TABLE registry.tumor_cases IS 'One row a patient and primary cancer. Query the view tumors.';

CREATE OR REPLACE VIEW registry.tumors AS
SELECT tumor_id, report_id, patient_id, standalone, side, lobe, first_date, last_date, exam_count, stage_report_id,
       edition, t, n, m, stage_group AS "group", stage_group, t8, n8, m8, group8, t9, n9, m9, group9, flags,
       status, case_id, synchronous, stage_position, icd_o_3_site, morphology
FROM registry.tumor_cases;
COMMENT ON VIEW registry.tumors IS
    'One row a patient and primary cancer that is staged or confirmed, and not ruled out, with its stage before treatment.';
COMMENT ON COLUMN registry.tumors.status IS 'confirmed, or suspected where only the CT speaks for it.';
COMMENT ON COLUMN registry.tumors.case_id IS 'Its row in cases.';
COMMENT ON COLUMN registry.tumors.synchronous IS
    'Its report''s stage is of another primary. Its own T is by size, and it is NX if the report shows any spread.';
COMMENT ON COLUMN registry.tumors.stage_position IS 'The position of its lesion in the lesions of stage_report_id.';
COMMENT ON COLUMN registry.tumors.stage_report_id IS
    'The report that gives its stage before treatment. Null if no report stages it until after treatment.';
COMMENT ON COLUMN registry.tumors.report_id IS 'The first report that stages it, or that suspected it if it has no stage.';
COMMENT ON COLUMN registry.tumors.first_date IS 'The day of that report''s exam.';

ALTER TABLE registry.stage_reasons ADD status text NOT NULL, ADD synchronous boolean NOT NULL;

CREATE OR REPLACE VIEW registry.stage_by_year AS
SELECT date_part('year', first_date)::integer AS year, registry.major_stage(group8) AS stage, count(*) AS cancers,
       round(100 * count(*) / sum(count(*)) OVER (PARTITION BY date_part('year', first_date)::integer), 1) AS percent,
       count(*) FILTER (WHERE status = 'confirmed') AS confirmed,
       count(*) FILTER (WHERE status = 'suspected') AS suspected
FROM registry.stage_reasons
GROUP BY 1, 2;
COMMENT ON COLUMN registry.stage_by_year.confirmed IS 'How many of those cancers are confirmed.';
COMMENT ON COLUMN registry.stage_by_year.suspected IS 'How many of them only the CT speaks for.';

CREATE OR REPLACE VIEW registry.cancer_facts AS
SELECT DISTINCT tumor_id, report_id, c.patient_id, first_date, fact, name
FROM registry.stage_reasons c
JOIN (
    SELECT report_id, 'findings' AS fact, finding AS name FROM registry.findings WHERE affirmed
    UNION ALL SELECT report_id, 'lymph_nodes', region FROM registry.lymph_nodes WHERE affirmed
    UNION ALL SELECT report_id, 'invasions', structure FROM registry.invasions WHERE affirmed
    UNION ALL SELECT report_id, 'metastases', site FROM registry.metastases WHERE affirmed
) facts USING (report_id)
WHERE NOT synchronous;

ALTER TABLE registry.follow_ups
    ADD action text NOT NULL CHECK (action IN ('work_up', 'ct', 'none')),
    ADD due_by text NOT NULL CHECK (due_by IN ('guideline', 'radiologist')),
    ADD guideline_due_date date, ADD case_id uuid, ADD nodule_id uuid, ADD decision_id bigint;
CREATE INDEX ON registry.follow_ups (patient_id);
COMMENT ON TABLE registry.follow_ups IS
    'One row a final exam that asks for work-up or another CT, or is a screen: when that falls due, and what closed it. Of several needs, the most urgent that is open.';
COMMENT ON COLUMN registry.follow_ups.guideline IS
    'lung_rads for any exam with a category. Otherwise work_up, fleischner, or radiologist where only the report asks.';
COMMENT ON COLUMN registry.follow_ups.category IS
    'The report''s Lung-RADS category, the reason for work-up as in cases.opened_for, the Fleischner rule, or ct.';
COMMENT ON COLUMN registry.follow_ups.action IS 'work_up, ct, or none where the radiologist says that no follow-up is needed.';
COMMENT ON COLUMN registry.follow_ups.due_date IS
    'When it falls due: by the radiologist''s advice, or else the guideline''s. Null where none is needed.';
COMMENT ON COLUMN registry.follow_ups.due_by IS 'Whose advice due_date is: radiologist or guideline.';
COMMENT ON COLUMN registry.follow_ups.guideline_due_date IS 'When the guideline alone would have it. For work-up, the day of the exam.';
COMMENT ON COLUMN registry.follow_ups.closed_by IS 'later_ct, confirmed, ruled_out, death or navigator.';
COMMENT ON COLUMN registry.follow_ups.case_id IS 'The case whose work-up it is.';
COMMENT ON COLUMN registry.follow_ups.nodule_id IS 'The nodule that it is about. Null for a yearly screen.';
COMMENT ON COLUMN registry.follow_ups.decision_id IS 'The navigator''s row in decisions, which has the reason.';
COMMENT ON COLUMN registry.exam_history.tumor_id IS 'The cancer that the exam stages, in tumors. Null for a preliminary report, and once the case is ruled out.';

DROP PROCEDURE registry.summarise_patients;
CREATE PROCEDURE registry.summarise_patients(patient_ids text[]) LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan  -- a plan made while the registry was small would scan all of it later
AS $$
BEGIN
    DELETE FROM registry.patients WHERE patient_id = ANY(patient_ids);
    WITH scans AS MATERIALIZED (
        SELECT r.report_id, r.patient_id, r.exam_date, s.t || ' ' || s.n || ' ' || s.m AS tnm, s."group",
               'treated' = ANY(s.flags) AS treated,
               CASE s.edition WHEN 8 THEN s."group" ELSE other."group" END AS group8,
               CASE s.edition WHEN 9 THEN s."group" ELSE other."group" END AS group9
        FROM registry.exams r
        LEFT JOIN registry.exam_history h ON h.report_id = r.report_id AND h.tumor_id IS NOT NULL
        LEFT JOIN registry.stage_editions s ON s.report_id = h.report_id AND s.in_force = true
        LEFT JOIN registry.stage_editions other ON other.report_id = s.report_id AND other.in_force = false
        WHERE r.patient_id = ANY(patient_ids)
    ), seen AS (
        SELECT patient_id, count(*) AS exams, min(exam_date) AS first_date, max(exam_date) AS last_date,
               (array_agg(report_id ORDER BY exam_date DESC NULLS LAST, report_id DESC)
                   FILTER (WHERE tnm IS NOT NULL))[1] AS latest_id
        FROM scans GROUP BY 1
    ), firsts AS (
        SELECT DISTINCT ON (patient_id) *, count(*) OVER (PARTITION BY patient_id) AS cancers
        FROM registry.tumor_cases WHERE patient_id = ANY(patient_ids)
        ORDER BY patient_id, first_date, synchronous, stage_report_id
    )
    INSERT INTO registry.patients
    SELECT seen.patient_id, exams, seen.first_date, seen.last_date, coalesce(cancers, 0),
           f.stage_report_id, staged.exam_date, f.t || ' ' || f.n || ' ' || f.m, f.stage_group, f.group8, f.group9,
           l.report_id, l.exam_date, l.tnm, l."group", l.group8, l.group9, l.treated, d.birth_date, d.sex, d.death_date
    FROM seen
    LEFT JOIN firsts f USING (patient_id)
    LEFT JOIN scans staged ON staged.report_id = f.stage_report_id
    LEFT JOIN scans l ON l.report_id = latest_id
    LEFT JOIN (SELECT * FROM registry.patient_details WHERE patient_id = ANY(patient_ids)) d
           ON d.patient_id = seen.patient_id;
END $$;
COMMENT ON PROCEDURE registry.summarise_patients IS 'Writes these patients'' rows of patients afresh.';

CREATE OR REPLACE VIEW registry.evidence AS
SELECT report_id, fact, position, evidence[span][1] AS start_offset, evidence[span][2] AS end_offset
FROM (
    SELECT report_id, 'lesions' AS fact, position, evidence FROM registry.lesion_facts
    UNION ALL SELECT report_id, 'lymph_nodes', position, evidence FROM registry.lymph_nodes
    UNION ALL SELECT report_id, 'findings', position, evidence FROM registry.findings
    UNION ALL SELECT report_id, 'invasions', position, evidence FROM registry.invasions
    UNION ALL SELECT report_id, 'metastases', position, evidence FROM registry.metastases
    UNION ALL SELECT report_id, 'recommendations', position, evidence FROM registry.recommendations
    UNION ALL SELECT report_id, 'statements', position, evidence FROM registry.statements
    UNION ALL SELECT report_id, 'screening', NULL, evidence FROM registry.lung_rads_facts
    UNION ALL SELECT report_id, 'fleischner', NULL, evidence FROM registry.fleischner
) facts, generate_subscripts(evidence, 1) span
UNION ALL
SELECT report_id, fact, NULL, (span -> 0)::integer, (span -> 1)::integer
FROM registry.stage_editions,
     LATERAL (VALUES ('staging.t', t_reason), ('staging.n', n_reason), ('staging.m', m_reason)) parts (fact, reason),
     jsonb_array_elements(reason -> 'evidence') span
WHERE in_force;

-- A column that means the same as another table's takes its comment.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('COMMENT ON COLUMN registry.%I.%I IS %L', target, a.attname, col_description(b.attrelid, b.attnum))
        FROM (VALUES
            ('cases', 'nodules', '{patient_id, side, lobe}'),
            ('case_exams', 'cases', '{case_id}'),
            ('case_exams', 'findings', '{report_id}'),
            ('outcomes', 'nodules', '{side, lobe}'),
            ('recommendations', 'lesion_facts', '{report_id, position, lobe, evidence}'),
            ('statements', 'lesion_facts', '{report_id, position, side, lobe, evidence}'),
            ('nodules', 'cases', '{icd_o_3_site}'),
            ('nodule_timelines', 'cases', '{icd_o_3_site}'),
            ('overdue_follow_ups', 'follow_ups', '{guideline, category, due_date}'),
            ('staging', 'exam_history', '{tumor_id}'),
            ('stage_reasons', 'tumors', '{status, synchronous, first_date}'),
            ('tumor_cases', 'cases', '{icd_o_3_site, morphology}'),
            ('tumors', 'cases', '{icd_o_3_site, morphology}'),
            ('tumor_cases', 'tumors', '{report_id, first_date, stage_report_id, edition, t, n, m, stage_group, t8, n8, m8,
                                        group8, t9, n9, m9, group9, flags, status, case_id, synchronous, stage_position}')
        ) alike (target, source, names)
        JOIN pg_attribute a ON a.attrelid = ('registry.' || target)::regclass AND a.attname = ANY(names::name[])
        JOIN pg_attribute b ON b.attrelid = ('registry.' || source)::regclass AND b.attname = a.attname
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;

-- The analyst's role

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
             registry.recommendations, registry.statements, registry.outcomes TO %I',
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
