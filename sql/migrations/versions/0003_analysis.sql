-- The analysts' views. Every row of one counts: it is of a final report, and it is neither denied nor merely possible.
-- Their comments are in a later migration, with those of the older tables.

CREATE FUNCTION registry.major_stage(stage_group text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT CASE WHEN stage_group IS NULL THEN 'unknown' ELSE rtrim(stage_group, 'ABC123') END $$;
COMMENT ON FUNCTION registry.major_stage IS 'A stage group without its subdivision: 0, I, II, III, IV or unknown.';

CREATE VIEW registry.exams AS
SELECT report_id, patient_id, exam_date, age, language, indication, needs_review
FROM registry.reports
WHERE status = 'ok' AND report_status IS DISTINCT FROM 'preliminary';

CREATE VIEW registry.exam_facts AS
SELECT report_id, patient_id, exam_date, fact, name, side, assertion, position
FROM (
    SELECT report_id, 'findings' AS fact, finding AS name, side, assertion, position, affirmed FROM registry.findings
    UNION ALL SELECT report_id, 'lymph_nodes', region, side, assertion, position, affirmed FROM registry.lymph_nodes
    UNION ALL SELECT report_id, 'invasions', structure, NULL, assertion, position, affirmed FROM registry.invasions
    UNION ALL SELECT report_id, 'metastases', site, NULL, assertion, position, affirmed FROM registry.metastases
) facts
JOIN registry.exams USING (report_id)
WHERE affirmed;

-- Cancers

-- The same columns as before. With outer joins on unique keys alone, a query pays only for the editions that it reads.
CREATE OR REPLACE VIEW registry.tumors AS
SELECT c.tumor_id, c.report_id, c.patient_id, c.standalone, c.side, c.lobe, c.first_date, c.last_date, c.exam_count,
       c.stage_report_id, s.edition, s.t, s.n, s.m, s."group", s."group" AS stage_group,
       e8.t AS t8, e8.n AS n8, e8.m AS m8, e8."group" AS group8,
       e9.t AS t9, e9.n AS n9, e9.m AS m9, e9."group" AS group9, s.flags
FROM registry.tumor_cases c
LEFT JOIN registry.stage_editions s ON s.report_id = c.stage_report_id AND s.in_force = true
LEFT JOIN registry.stage_editions e8 ON e8.report_id = c.stage_report_id AND e8.edition = 8
LEFT JOIN registry.stage_editions e9 ON e9.report_id = c.stage_report_id AND e9.edition = 9;

-- These three tables hold what would take seconds to join on a large registry. summarise_patients fills them.
CREATE TABLE registry.stage_reasons (
    tumor_id    uuid PRIMARY KEY REFERENCES registry.tumor_cases ON DELETE CASCADE,
    report_id   text,
    patient_id  text,
    first_date  date,
    edition     smallint,
    t           text,
    t_reason    text,
    t_hedged    boolean,
    n           text,
    n_reason    text,
    n_hedged    boolean,
    m           text,
    m_reason    text,
    m_hedged    boolean,
    stage_group text,
    upper_group text,
    group8      text,
    group9      text,
    long_mm     double precision
);

CREATE VIEW registry.stage_by_year AS
SELECT date_part('year', first_date)::integer AS year, registry.major_stage(group8) AS stage, count(*) AS cancers,
       round(100 * count(*) / sum(count(*)) OVER (PARTITION BY date_part('year', first_date)::integer), 1) AS percent
FROM registry.stage_reasons
GROUP BY 1, 2;

CREATE VIEW registry.cancer_facts AS
SELECT DISTINCT tumor_id, report_id, c.patient_id, first_date, fact, name
FROM registry.stage_reasons c
JOIN (
    SELECT report_id, 'findings' AS fact, finding AS name FROM registry.findings WHERE affirmed
    UNION ALL SELECT report_id, 'lymph_nodes', region FROM registry.lymph_nodes WHERE affirmed
    UNION ALL SELECT report_id, 'invasions', structure FROM registry.invasions WHERE affirmed
    UNION ALL SELECT report_id, 'metastases', site FROM registry.metastases WHERE affirmed
) facts USING (report_id);

-- Patients

CREATE TABLE registry.patients (
    patient_id        text PRIMARY KEY,
    exam_count        integer NOT NULL,
    first_exam_date   date,
    last_exam_date    date,
    cancer_count      integer NOT NULL,
    first_report_id   text,
    first_stage_date  date,
    first_tnm         text,
    first_stage       text,
    first_group8      text,
    first_group9      text,
    latest_report_id  text,
    latest_stage_date date,
    latest_tnm        text,
    latest_stage      text,
    latest_group8     text,
    latest_group9     text,
    latest_treated    boolean
);

-- Nodules

CREATE VIEW registry.nodule_timelines AS
SELECT h.nodule_id, n.patient_id, h.report_id, r.exam_date, r.exam_date - n.first_date AS days_since_first,
       n.side, n.lobe, f.density, f.multiple, f.long_mm, f.short_mm, f.solid_mm, f.volume_mm3,
       h.match, h.interval_days, h.growth_mm, h.doubling_days, h.recist_like
FROM registry.lesion_history h
JOIN registry.nodules n USING (nodule_id)
LEFT JOIN registry.lesion_facts f ON (f.report_id, f.position) = (h.report_id, h.position)
LEFT JOIN registry.reports r ON r.report_id = h.report_id;

-- Screening and follow-up

CREATE TABLE registry.follow_ups (
    report_id     text PRIMARY KEY REFERENCES registry.reports ON DELETE CASCADE,
    patient_id    text,
    exam_date     date,
    guideline     text NOT NULL,
    category      text NOT NULL,
    first_of_year boolean NOT NULL,
    due_date      date,
    closed_on     date,
    closed_by     text
);

CREATE VIEW registry.lung_rads_by_year AS
SELECT date_part('year', exam_date)::integer AS year, category, count(*) AS patients,
       round(100 * count(*) / sum(count(*)) OVER (PARTITION BY date_part('year', exam_date)::integer), 1) AS percent
FROM registry.follow_ups
WHERE guideline = 'lung_rads' AND first_of_year
GROUP BY 1, 2;

CREATE FUNCTION registry.overdue_follow_ups(as_of date DEFAULT current_date, grace_days integer DEFAULT 30)
RETURNS TABLE (
    patient_id text, report_id text, exam_date date, guideline text, category text, due_date date, days_overdue integer
) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    -- A later exam closes an earlier one's advice, so only reports of one day can be open together.
    SELECT DISTINCT ON (f.patient_id COLLATE "C")
           f.patient_id, f.report_id, f.exam_date, f.guideline, f.category, f.due_date, as_of - f.due_date
    FROM registry.follow_ups f
    WHERE f.due_date < as_of - grace_days AND (f.closed_on IS NULL OR f.closed_on > as_of) AND f.patient_id IS NOT NULL
    ORDER BY f.patient_id COLLATE "C", f.due_date, f.report_id
$$;
COMMENT ON FUNCTION registry.overdue_follow_ups IS
    'One row a patient whose follow-up, on the day as_of, was open and more than grace_days past its due date.';

CREATE VIEW registry.overdue_follow_ups AS SELECT * FROM registry.overdue_follow_ups();

-- Filling the three tables

CREATE PROCEDURE registry.summarise_patients(patient_ids text[], report_ids text[]) LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan  -- a plan made while the registry was small would scan all of it later
AS $$
BEGIN
    DELETE FROM registry.patients WHERE patient_id = ANY(patient_ids);
    report_ids := ARRAY(
        SELECT report_id FROM registry.reports WHERE patient_id = ANY(patient_ids)
        UNION ALL SELECT report_id FROM registry.reports WHERE report_id = ANY(report_ids) AND patient_id IS NULL
    );
    DELETE FROM registry.follow_ups WHERE report_id = ANY(report_ids);
    DELETE FROM registry.stage_reasons
    WHERE tumor_id = ANY(ARRAY(SELECT tumor_id FROM registry.tumor_cases WHERE report_id = ANY(report_ids)));

    WITH scans AS MATERIALIZED (
        SELECT r.report_id, r.patient_id, r.exam_date, r.indication,
               r.report_status IS DISTINCT FROM 'preliminary' AS final,
               CASE WHEN r.patient_id IS NULL THEN r.report_id END AS alone,
               s.edition, s.t, s.n, s.m, s."group", s.t_reason, s.n_reason, s.m_reason, s.upper_bound, s."primary",
               'treated' = ANY(s.flags) AS treated,
               CASE s.edition WHEN 8 THEN s."group" ELSE other."group" END AS group8,
               CASE s.edition WHEN 9 THEN s."group" ELSE other."group" END AS group9,
               CASE WHEN l.report_id IS NOT NULL THEN 'lung_rads' WHEN f.due_date IS NOT NULL THEN 'fleischner' END
                   AS guideline,
               coalesce(l.category, f.rule) AS category,
               -- A category with no interval calls for work-up, which is due at once.
               CASE WHEN l.report_id IS NOT NULL THEN coalesce(l.due_date, r.exam_date) ELSE f.due_date END AS due_date
        FROM registry.reports r
        LEFT JOIN registry.stage_editions s ON s.report_id = r.report_id AND s.in_force = true
        LEFT JOIN registry.stage_editions other ON other.report_id = s.report_id AND other.in_force = false
        LEFT JOIN registry.lung_rads_facts l ON l.report_id = r.report_id
        LEFT JOIN registry.fleischner f ON f.report_id = r.report_id
        WHERE r.report_id = ANY(report_ids) AND r.status = 'ok'
    ), cancers AS (
        INSERT INTO registry.stage_reasons
        SELECT c.tumor_id, c.stage_report_id, c.patient_id, c.first_date, s.edition,
               s.t, s.t_reason ->> 'rule', (s.t_reason -> 'hedged')::boolean,
               s.n, s.n_reason ->> 'rule', (s.n_reason -> 'hedged')::boolean,
               s.m, s.m_reason ->> 'rule', (s.m_reason -> 'hedged')::boolean,
               s."group", s.upper_bound ->> 'group', s.group8, s.group9,
               (SELECT long_mm FROM registry.lesion_facts l WHERE (l.report_id, l.position) = (s.report_id, s."primary"))
        FROM registry.tumor_cases c
        LEFT JOIN scans s ON s.report_id = c.stage_report_id
        WHERE c.report_id = ANY(report_ids)
        RETURNING patient_id, report_id, first_date
    ), timed AS (
        SELECT *,
               min(exam_date) OVER (by_date RANGE BETWEEN '1 day' FOLLOWING AND UNBOUNDED FOLLOWING) AS next_exam,
               -- A screening exam's own suspicion of cancer is what needs following up, so it closes nothing.
               min(exam_date) FILTER (WHERE final AND edition IS NOT NULL AND indication IS DISTINCT FROM 'screening')
                   OVER (by_date RANGE BETWEEN '1 year' PRECEDING AND UNBOUNDED FOLLOWING) AS staged
        FROM scans
        WINDOW by_date AS (PARTITION BY patient_id, alone ORDER BY exam_date)
    ), advice AS (
        INSERT INTO registry.follow_ups
        SELECT report_id, patient_id, exam_date, guideline, category,
               1 = row_number() OVER (
                   PARTITION BY patient_id, alone, guideline, date_part('year', exam_date) ORDER BY exam_date
               ),
               due_date,
               CASE WHEN staged < exam_date THEN exam_date ELSE least(staged, next_exam) END,
               CASE WHEN staged = least(staged, next_exam) THEN 'cancer_stage'
                    WHEN next_exam IS NOT NULL THEN 'later_ct' END
        FROM (
            -- Of a patient's reports of one day, the most urgent.
            SELECT DISTINCT ON (patient_id, alone, guideline, exam_date) * FROM timed
            WHERE final AND guideline IS NOT NULL
            ORDER BY patient_id, alone, guideline, exam_date, due_date, category DESC, report_id
        ) days
    ), seen AS (
        SELECT patient_id, count(*) AS exams, min(exam_date) AS first_date, max(exam_date) AS last_date,
               (array_agg(report_id ORDER BY exam_date DESC NULLS LAST, report_id DESC)
                   FILTER (WHERE edition IS NOT NULL))[1] AS latest_id
        FROM scans WHERE final AND patient_id IS NOT NULL GROUP BY 1
    ), cases AS (
        SELECT patient_id, count(*) AS cancers, (array_agg(report_id ORDER BY first_date, report_id))[1] AS first_id
        FROM cancers GROUP BY 1
    )
    INSERT INTO registry.patients
    SELECT seen.patient_id, exams, first_date, last_date, coalesce(cancers, 0),
           f.report_id, f.exam_date, f.t || ' ' || f.n || ' ' || f.m, f."group", f.group8, f.group9,
           l.report_id, l.exam_date, l.t || ' ' || l.n || ' ' || l.m, l."group", l.group8, l.group9, l.treated
    FROM seen
    LEFT JOIN cases USING (patient_id)
    LEFT JOIN scans f ON f.report_id = first_id
    LEFT JOIN scans l ON l.report_id = latest_id;
END $$;
COMMENT ON PROCEDURE registry.summarise_patients IS
    'Writes patients, stage_reasons and follow_ups afresh for these patients, and for these reports that have no patient.';

DO $$
DECLARE
    patient_ids text[];
    report_ids text[];
BEGIN
    FOR patient_ids, report_ids IN
        SELECT array_agg(patient_id), array_agg(report_id) FROM (
            SELECT *, row_number() OVER () / 5000 AS part FROM (
                SELECT DISTINCT patient_id, CASE WHEN patient_id IS NULL THEN report_id END AS report_id
                FROM registry.reports ORDER BY 1, 2
            ) owners
        ) numbered GROUP BY part
    LOOP
        CALL registry.summarise_patients(patient_ids, report_ids);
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
             registry.lung_rads_by_year, registry.overdue_follow_ups TO %I',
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
