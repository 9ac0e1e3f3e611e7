ALTER TABLE registry.reports ADD risk double precision, ADD review_evidence jsonb NOT NULL DEFAULT '{}';
COMMENT ON COLUMN registry.reports.risk IS
    'The chance, from 0 to 1, that its stage is wrong or that one is missing. 0 once a registrar accepts it. Null if it has no facts, or release 0.1.0 read it.';
COMMENT ON COLUMN registry.reports.review_reasons IS 'Why, as codes such as tumour_unsure, the weightiest first.';
COMMENT ON COLUMN registry.reports.review_evidence IS 'For each of review_reasons, the [start, end) offsets of the doubtful words.';

DROP INDEX registry.review_queue;
DROP FUNCTION registry.review_priority;
CREATE INDEX review_queue ON registry.reports
    ((review_reasons @> '{text_changed_since_review}') DESC, risk DESC NULLS LAST, exam_date DESC NULLS LAST, report_id)
    WHERE needs_review;

-- What a registrar has signed is sure. All else that is stored has no confidence until it is read again.
UPDATE registry.reports SET risk = 0 WHERE review_status = 'accepted';
DO $$
DECLARE
    facts text;
BEGIN
    FOREACH facts IN ARRAY '{lesion_facts, lymph_nodes, findings, invasions, metastases, stage_editions}'::text[] LOOP
        EXECUTE format('ALTER TABLE registry.%I ADD confidence double precision', facts);
        EXECUTE format(
            'UPDATE registry.%I f SET confidence = 1 FROM registry.reports r
             WHERE r.report_id = f.report_id AND r.review_status = ''accepted''',
            facts
        );
    END LOOP;
END $$;

CREATE OR REPLACE VIEW registry.lesions AS
SELECT f.report_id, f.position, f.side, f.lobe, f.segment, f.long_mm, f.short_mm, f.density, f.multiple, f.solid_mm,
       f.solid_short_mm, f.volume_mm3, f.prior_long_mm, f.prior_short_mm, f.prior_solid_mm, f.margin, f.calcification,
       f.enhancement, f.change, f.suspicion, f.suspicion_assertion, f.traits, f.evidence,
       r.patient_id, r.exam_date, h.nodule_id, h.match, h.prior_report_id, h.interval_days, h.growth_mm,
       h.doubling_days, h.recist_like, f.confidence
FROM registry.lesion_facts f
JOIN registry.reports r USING (report_id)
LEFT JOIN registry.lesion_history h USING (report_id, position);
COMMENT ON VIEW registry.lesions IS 'One row a lung lesion an exam. The columns from nodule_id to recist_like use the patient''s history.';

CREATE OR REPLACE VIEW registry.staging AS
SELECT s.report_id, r.patient_id, r.exam_date, s.edition, s.t, s.n, s.m, s."group", s."group" AS stage_group,
       e8.t AS t8, e8.n AS n8, e8.m AS m8, e8."group" AS group8,
       e9.t AS t9, e9.n AS n9, e9.m AS m9, e9."group" AS group9,
       s.provisional, s."primary", s.t_reason, s.n_reason, s.m_reason, s.upper_bound, s.stated, s.flags, h.tumor_id,
       s.confidence
FROM registry.stage_editions s
JOIN registry.reports r USING (report_id)
LEFT JOIN registry.stage_editions e8 ON e8.report_id = s.report_id AND e8.edition = 8
LEFT JOIN registry.stage_editions e9 ON e9.report_id = s.report_id AND e9.edition = 9
LEFT JOIN registry.exam_history h ON h.report_id = s.report_id
WHERE s.in_force;

-- An outer join on a unique key, so only a query that reads the confidence pays for it.
CREATE OR REPLACE VIEW registry.tumors AS
SELECT tumor_id, c.report_id, patient_id, standalone, side, lobe, first_date, last_date, exam_count, stage_report_id,
       c.edition, c.t, c.n, c.m, stage_group AS "group", stage_group, t8, n8, m8, group8, t9, n9, m9, group9, c.flags,
       status, case_id, synchronous, stage_position, icd_o_3_site, morphology, s.confidence
FROM registry.tumor_cases c
LEFT JOIN registry.stage_editions s ON s.report_id = c.stage_report_id AND s.edition = c.edition AND NOT c.synchronous;
COMMENT ON COLUMN registry.tumors.confidence IS
    'That of the stage of stage_report_id, in staging. Null for a synchronous primary, whose stage is not the report''s.';

CREATE OR REPLACE VIEW registry.exam_facts AS
SELECT report_id, patient_id, exam_date, fact, name, side, assertion, position, confidence
FROM (
    SELECT report_id, 'findings' AS fact, finding AS name, side, assertion, position, affirmed, confidence
    FROM registry.findings
    UNION ALL SELECT report_id, 'lymph_nodes', region, side, assertion, position, affirmed, confidence FROM registry.lymph_nodes
    UNION ALL SELECT report_id, 'invasions', structure, NULL, assertion, position, affirmed, confidence FROM registry.invasions
    UNION ALL SELECT report_id, 'metastases', site, NULL, assertion, position, affirmed, confidence FROM registry.metastases
) facts
JOIN registry.exams USING (report_id)
WHERE affirmed;

DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('COMMENT ON COLUMN registry.%I.confidence IS %L', name, meaning || ' Null if release 0.1.0 read the report.')
        FROM (VALUES
            ('{lesion_facts, lesions, lymph_nodes, findings, invasions, metastases, exam_facts}',
             'The share of such rows that are right, from 0 to 1. 1 for a row that a registrar wrote or accepted.'),
            ('{stage_editions, staging}',
             'The share of such stages whose T, N and M are all right, from 0 to 1. 1 once a registrar accepts the report.')
        ) meanings (names, meaning), unnest(names::text[]) name
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;
