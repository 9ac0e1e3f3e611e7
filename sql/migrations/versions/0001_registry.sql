COMMENT ON SCHEMA registry IS 'Facts read from chest CT reports by ctreg. Stages are CT-based and provisional.';
COMMENT ON TABLE registry.alembic_version IS 'The migration that this registry is at.';

CREATE DOMAIN registry.side AS text CHECK (VALUE IN ('left', 'right', 'bilateral'));
CREATE DOMAIN registry.lobe AS text CHECK (VALUE IN ('RUL', 'RML', 'RLL', 'LUL', 'LLL'));
CREATE DOMAIN registry.assertion AS text CHECK (VALUE IN ('present', 'probable', 'possible', 'absent'));
CREATE DOMAIN registry.size AS double precision CHECK (VALUE >= 0 AND VALUE < 'infinity');

-- Loading

CREATE TABLE registry.runs (
    run_id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind          text NOT NULL CHECK (kind IN ('run', 'backfill', 'release', 'retry')),
    redo          text NOT NULL CHECK (redo IN ('changed', 'outdated', 'all')),
    status        text NOT NULL DEFAULT 'running' CHECK (status IN ('running', 'succeeded', 'failed', 'interrupted')),
    started_at    timestamptz NOT NULL DEFAULT clock_timestamp(),
    finished_at   timestamptz,
    model_version text NOT NULL,
    rules_version text NOT NULL,
    from_date     date,
    to_date       date,
    stored        integer NOT NULL DEFAULT 0,
    quarantined   integer NOT NULL DEFAULT 0,
    set_aside     integer NOT NULL DEFAULT 0,
    unchanged     integer NOT NULL DEFAULT 0,
    deleted       integer NOT NULL DEFAULT 0,
    missed        integer NOT NULL DEFAULT 0,
    held          integer NOT NULL DEFAULT 0,
    deletions_waiting integer NOT NULL DEFAULT 0,
    error         text
);
COMMENT ON TABLE registry.runs IS 'One row a job, with its versions and counts of reports.';
COMMENT ON COLUMN registry.runs.set_aside IS 'Reports superseded, cancelled or joined to another.';
COMMENT ON COLUMN registry.runs.unchanged IS 'Reports that were read again and found the same.';
COMMENT ON COLUMN registry.runs.missed IS 'Reports that the source listed but then did not return.';
COMMENT ON COLUMN registry.runs.held IS 'Reports in the batches that it held back.';
COMMENT ON COLUMN registry.runs.deletions_waiting IS 'Reports gone from the source, too many to delete unasked.';

CREATE TABLE registry.source (
    only_row     boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    identity     text NOT NULL,
    mapping      text,
    cursor       timestamp,
    next_mapping text,
    next_cursor  timestamp
);
COMMENT ON TABLE registry.source IS 'The one source that fills this registry, and the nightly cursor.';
COMMENT ON COLUMN registry.source.mapping IS 'Columns and status words at the last run. A change rereads everything.';
COMMENT ON COLUMN registry.source.cursor IS 'The latest updated_at that a finished run saw.';
COMMENT ON COLUMN registry.source.next_cursor IS 'What the cursor becomes when the run under way finishes.';

CREATE TABLE registry.source_reports (
    report_id     text PRIMARY KEY,
    text          text NOT NULL,
    patient_id    text,
    exam_date     date,
    updated_at    timestamp,
    language      text,
    indication    text,
    accession     text,
    report_status text CHECK (report_status IN ('preliminary', 'final', 'addendum', 'cancelled')),
    age           integer,
    fault         text,
    row_count     integer NOT NULL DEFAULT 1,
    read_at       timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX ON registry.source_reports (accession) WHERE accession IS NOT NULL;
COMMENT ON TABLE registry.source_reports IS 'Each report as the source last gave it. Holds report text.';
COMMENT ON COLUMN registry.source_reports.updated_at IS 'In UTC where the source gives a zone, else as it came.';

-- Batches on their way through the quality gates

CREATE SEQUENCE registry.batch_ids;
CREATE TABLE registry.batches (
    batch_id     bigint PRIMARY KEY,
    run_id       bigint NOT NULL REFERENCES registry.runs,
    size         integer NOT NULL,
    deletes      boolean NOT NULL,
    status       text NOT NULL
                 CHECK (status IN ('planned', 'extracted', 'passed', 'held', 'published', 'discarded', 'superseded')),
    moved_at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    reason       text,
    judged       integer,
    quarantined  integer,
    garbled      integer,
    with_lesions integer,
    lesions_lost integer
);
CREATE INDEX ON registry.batches (run_id);
CREATE INDEX ON registry.batches (status) WHERE status <> 'published';
COMMENT ON TABLE registry.batches IS 'One row a batch of a run, with the counts of reports that the gates judged it by.';
COMMENT ON COLUMN registry.batches.reason IS 'The rules that it broke as a whole.';
COMMENT ON COLUMN registry.batches.judged IS 'Leaves out other kinds of exam, and reports that stay in quarantine.';
COMMENT ON COLUMN registry.batches.lesions_lost IS 'Reports with no lesion that had one before, or whose text measures one.';

CREATE TABLE registry.batch_reports (
    batch_id  bigint REFERENCES registry.batches ON DELETE CASCADE,
    report_id text,
    keys      text[] NOT NULL,
    row_count integer NOT NULL,
    PRIMARY KEY (batch_id, report_id)
);
COMMENT ON TABLE registry.batch_reports IS 'What an unpublished batch is to read or delete, by the source''s own keys.';

CREATE TABLE registry.pending_reports (
    batch_id     bigint REFERENCES registry.batches ON DELETE CASCADE,
    turn         bigint GENERATED ALWAYS AS IDENTITY,
    content_hash text NOT NULL,
    LIKE registry.source_reports INCLUDING DEFAULTS,
    PRIMARY KEY (batch_id, report_id)
);
CREATE INDEX ON registry.pending_reports (report_id);
COMMENT ON TABLE registry.pending_reports IS 'Reports that are read and not yet published. Holds report text.';

CREATE TABLE registry.pending_records (
    batch_id          bigint REFERENCES registry.batches ON DELETE CASCADE,
    report_id         text,
    made_from         text NOT NULL,
    text_length       integer NOT NULL,
    measures_a_lesion boolean NOT NULL,
    record            text NOT NULL,
    PRIMARY KEY (batch_id, report_id)
);
COMMENT ON TABLE registry.pending_records IS 'Their records, as JSON.';

CREATE TABLE registry.quality_results (
    run_id   bigint NOT NULL REFERENCES registry.runs,
    batch_id bigint,
    rule     text NOT NULL,
    checked  integer NOT NULL,
    failed   integer NOT NULL
);
CREATE INDEX ON registry.quality_results (run_id);
COMMENT ON TABLE registry.quality_results IS 'One row a rule that applied to a batch, with the values checked and failed.';

CREATE VIEW registry.held_batches AS
SELECT batch_id, run_id, moved_at AS held_at, count(*) AS reports, reason
FROM registry.batches
JOIN registry.pending_reports USING (batch_id)
WHERE status = 'held'
GROUP BY batch_id, run_id, moved_at, reason;
COMMENT ON VIEW registry.held_batches IS 'Batches that wait to be released or discarded.';

-- Reports and their facts

CREATE TABLE registry.reports (
    report_id      text PRIMARY KEY REFERENCES registry.source_reports DEFERRABLE INITIALLY DEFERRED,
    status         text NOT NULL CHECK (status IN ('ok', 'quarantined', 'superseded', 'joined', 'cancelled')),
    reason         text,
    replaced_by    text,
    patient_id     text,
    exam_date      date,
    accession      text,
    report_status  text,
    age            integer,
    language       text,
    indication     text,
    needs_review   boolean NOT NULL,
    review_reasons text[] NOT NULL,
    content_hash   text NOT NULL,
    run_id         bigint NOT NULL REFERENCES registry.runs,
    model_version  text NOT NULL,
    rules_version  text NOT NULL,
    CONSTRAINT quarantine_has_a_reason CHECK (status <> 'quarantined' OR reason IS NOT NULL),
    CONSTRAINT replaced_names_its_report CHECK ((status IN ('superseded', 'joined')) = (replaced_by IS NOT NULL))
);
CREATE INDEX ON registry.reports (patient_id, exam_date);
CREATE INDEX ON registry.reports (exam_date);
CREATE INDEX ON registry.reports (run_id);
CREATE INDEX ON registry.reports (status) WHERE status <> 'ok';
COMMENT ON TABLE registry.reports IS
    'One row a source report, with the run and versions that made its facts. Count exams with status = ''ok''.';
COMMENT ON COLUMN registry.reports.status IS
    'Only ok has facts. superseded: a final or later report replaced it. joined: an addendum, read with its report.';
COMMENT ON COLUMN registry.reports.replaced_by IS 'The report that holds the facts of this one''s exam.';
COMMENT ON COLUMN registry.reports.report_status IS 'The source''s status. A preliminary report counts until superseded.';

CREATE TABLE registry.joined_texts (
    report_id text PRIMARY KEY REFERENCES registry.reports ON DELETE CASCADE,
    text      text NOT NULL
);
COMMENT ON TABLE registry.joined_texts IS 'A report with its addenda, as it was read. Holds report text.';

CREATE TABLE registry.lesion_facts (
    report_id           text REFERENCES registry.reports ON DELETE CASCADE,
    position            integer,
    side                registry.side,
    lobe                registry.lobe,
    segment             text,
    long_mm             registry.size,
    short_mm            registry.size,
    density             text CHECK (density IN ('solid', 'part_solid', 'ground_glass', 'calcified')),
    multiple            boolean NOT NULL,
    solid_mm            registry.size,
    solid_short_mm      registry.size,
    volume_mm3          registry.size,
    prior_long_mm       registry.size,
    prior_short_mm      registry.size,
    prior_solid_mm      registry.size,
    margin              text,
    calcification       text,
    enhancement         text,
    change              text,
    suspicion           text,
    suspicion_assertion registry.assertion,
    traits              text[] NOT NULL,
    evidence            integer[][] NOT NULL,
    PRIMARY KEY (report_id, position)
);
COMMENT ON TABLE registry.lesion_facts IS 'What a report alone says of each lesion. The view lesions adds history.';

CREATE TABLE registry.lymph_nodes (
    report_id  text REFERENCES registry.reports ON DELETE CASCADE,
    position   integer,
    region     text NOT NULL
               CHECK (region IN ('hilar', 'mediastinal', 'subcarinal', 'supraclavicular', 'axillary', 'other')),
    side       registry.side,
    short_mm   registry.size,
    stations   text[] NOT NULL,
    multiple   boolean NOT NULL,
    assertion  registry.assertion NOT NULL,
    affirmed   boolean GENERATED ALWAYS AS (assertion IN ('present', 'probable')) STORED,
    metastatic registry.assertion,
    evidence   integer[][] NOT NULL,
    PRIMARY KEY (report_id, position)
);
COMMENT ON TABLE registry.lymph_nodes IS 'Enlarged or suspicious nodes, one row a region and side. Count where affirmed.';

CREATE TABLE registry.findings (
    report_id   text REFERENCES registry.reports ON DELETE CASCADE,
    position    integer,
    finding     text NOT NULL,
    side        registry.side,
    assertion   registry.assertion NOT NULL,
    affirmed    boolean GENERATED ALWAYS AS (assertion IN ('present', 'probable')) STORED,
    obstructive boolean,
    evidence    integer[][] NOT NULL,
    PRIMARY KEY (report_id, position)
);
CREATE INDEX ON registry.findings (finding) WHERE affirmed;
COMMENT ON TABLE registry.findings IS 'Effusions, collapse and other signs, denied ones too. Count where affirmed.';

CREATE TABLE registry.invasions (
    report_id text REFERENCES registry.reports ON DELETE CASCADE,
    position  integer,
    structure text NOT NULL,
    assertion registry.assertion NOT NULL,
    affirmed  boolean GENERATED ALWAYS AS (assertion IN ('present', 'probable')) STORED,
    nerve     text,
    evidence  integer[][] NOT NULL,
    PRIMARY KEY (report_id, position)
);
COMMENT ON TABLE registry.invasions IS 'Structures that a lung tumour invades, denied ones too. Count where affirmed.';

CREATE TABLE registry.metastases (
    report_id text REFERENCES registry.reports ON DELETE CASCADE,
    position  integer,
    site      text NOT NULL
              CHECK (site IN ('lung', 'pleura', 'pericardium', 'bone', 'liver', 'adrenal', 'brain', 'other')),
    assertion registry.assertion NOT NULL,
    affirmed  boolean GENERATED ALWAYS AS (assertion IN ('present', 'probable')) STORED,
    organ     text,
    number    text,
    evidence  integer[][] NOT NULL,
    PRIMARY KEY (report_id, position)
);
COMMENT ON TABLE registry.metastases IS 'Metastatic sites other than nodes, denied ones too. Count where affirmed.';

CREATE TABLE registry.stage_editions (
    report_id   text REFERENCES registry.reports ON DELETE CASCADE,
    in_force    boolean,
    edition     smallint NOT NULL CHECK (edition IN (8, 9)),
    t           text NOT NULL,
    n           text NOT NULL,
    m           text NOT NULL,
    "group"     text,
    provisional boolean NOT NULL,
    "primary"   integer,
    t_reason    jsonb NOT NULL,
    n_reason    jsonb NOT NULL,
    m_reason    jsonb NOT NULL,
    upper_bound jsonb NOT NULL,
    stated      jsonb,
    flags       text[] NOT NULL,
    PRIMARY KEY (report_id, in_force),
    UNIQUE (report_id, edition)
);
COMMENT ON TABLE registry.stage_editions IS 'Two rows a staged report, one a TNM edition. Count from staging or tumors.';

CREATE TABLE registry.lung_rads_facts (
    report_id        text PRIMARY KEY REFERENCES registry.reports ON DELETE CASCADE,
    category         text NOT NULL,
    source           text NOT NULL CHECK (source IN ('stated', 'derived')),
    s_modifier       boolean,
    derived_category text,
    rule             text,
    follow_up_months integer,
    due_date         date,
    flags            text[] NOT NULL,
    evidence         integer[][] NOT NULL
);
COMMENT ON TABLE registry.lung_rads_facts IS 'Lung-RADS from a report alone. The view screening adds history.';

CREATE TABLE registry.fleischner (
    report_id        text PRIMARY KEY REFERENCES registry.reports ON DELETE CASCADE,
    rule             text NOT NULL,
    low_risk         text NOT NULL,
    high_risk        text NOT NULL,
    risk_signs       text[] NOT NULL,
    follow_up_months integer,
    due_date         date,
    flags            text[] NOT NULL,
    evidence         integer[][] NOT NULL
);
COMMENT ON TABLE registry.fleischner IS 'Fleischner 2017 follow-up for incidental nodules, one row a report.';

-- Patient history, rebuilt for a patient whenever one of their reports changes

CREATE TABLE registry.nodules (
    nodule_id      uuid PRIMARY KEY,
    report_id      text NOT NULL REFERENCES registry.reports ON DELETE CASCADE,
    patient_id     text,
    standalone     boolean NOT NULL,
    side           registry.side,
    lobe           registry.lobe,
    density        text,
    multiple       boolean NOT NULL,
    first_date     date,
    last_date      date,
    last_report_id text NOT NULL,
    exam_count     integer NOT NULL CHECK (exam_count > 0),
    first_long_mm  registry.size,
    long_mm        registry.size,
    growth_mm      double precision,
    doubling_days  double precision CHECK (doubling_days >= 0),
    ambiguous      boolean NOT NULL
);
CREATE INDEX ON registry.nodules (report_id);
CREATE INDEX ON registry.nodules (patient_id);
COMMENT ON TABLE registry.nodules IS 'One row a nodule or mass, followed across a patient''s exams.';
COMMENT ON COLUMN registry.nodules.report_id IS 'Its first report.';
COMMENT ON COLUMN registry.nodules.standalone IS 'Its report has no patient_id or no exam_date, so it is not followed.';
COMMENT ON COLUMN registry.nodules.long_mm IS 'The latest size given.';
COMMENT ON COLUMN registry.nodules.growth_mm IS 'Change in mean diameter from the first size given to the latest.';
COMMENT ON COLUMN registry.nodules.doubling_days IS 'Volume doubling time over the same span; null unless it grew.';
COMMENT ON COLUMN registry.nodules.ambiguous IS 'It could be confused with a neighbour, so it has no growth figures.';

CREATE TABLE registry.lesion_history (
    report_id       text,
    position        integer,
    nodule_id       uuid NOT NULL,
    match           text NOT NULL CHECK (match IN ('first', 'matched', 'ambiguous')),
    prior_report_id text,
    interval_days   integer CHECK (interval_days > 0),
    growth_mm       double precision,
    doubling_days   double precision CHECK (doubling_days >= 0),
    recist_like     text CHECK (recist_like IN ('partial_response', 'stable', 'progression')),
    PRIMARY KEY (report_id, position),
    FOREIGN KEY (report_id, position) REFERENCES registry.lesion_facts ON DELETE CASCADE,
    FOREIGN KEY (nodule_id) REFERENCES registry.nodules ON DELETE CASCADE
);
CREATE INDEX ON registry.lesion_history (nodule_id);
COMMENT ON TABLE registry.lesion_history IS 'Each lesion''s nodule and its change since the last exam. See lesions.';

CREATE TABLE registry.tumor_cases (
    tumor_id        uuid PRIMARY KEY,
    report_id       text NOT NULL REFERENCES registry.reports ON DELETE CASCADE,
    patient_id      text,
    standalone      boolean NOT NULL CHECK (standalone = (patient_id IS NULL)),
    side            registry.side,
    lobe            registry.lobe,
    first_date      date,
    last_date       date,
    exam_count      integer NOT NULL CHECK (exam_count > 0),
    stage_report_id text
);
CREATE INDEX ON registry.tumor_cases (report_id);
CREATE INDEX ON registry.tumor_cases (patient_id);
CREATE INDEX ON registry.tumor_cases (first_date);
COMMENT ON TABLE registry.tumor_cases IS 'One row a patient and primary cancer. The view tumors adds its stage.';

CREATE TABLE registry.exam_history (
    report_id             text PRIMARY KEY REFERENCES registry.reports ON DELETE CASCADE,
    tumor_id              uuid REFERENCES registry.tumor_cases ON DELETE CASCADE,
    category_with_history text
);
CREATE INDEX ON registry.exam_history (tumor_id);
COMMENT ON TABLE registry.exam_history IS 'Each exam''s cancer and its Lung-RADS given earlier exams. See staging and screening.';

-- What analysts query

CREATE VIEW registry.lesions AS
SELECT f.*, r.patient_id, r.exam_date, h.nodule_id, h.match, h.prior_report_id, h.interval_days, h.growth_mm,
       h.doubling_days, h.recist_like
FROM registry.lesion_facts f
JOIN registry.reports r USING (report_id)
LEFT JOIN registry.lesion_history h USING (report_id, position);
COMMENT ON VIEW registry.lesions IS 'One row a lung lesion an exam. From nodule_id on, columns use the patient''s history.';

CREATE VIEW registry.staging AS
SELECT s.report_id, r.patient_id, r.exam_date, s.edition, s.t, s.n, s.m, s."group", s."group" AS stage_group,
       e8.t AS t8, e8.n AS n8, e8.m AS m8, e8."group" AS group8,
       e9.t AS t9, e9.n AS n9, e9.m AS m9, e9."group" AS group9,
       s.provisional, s."primary", s.t_reason, s.n_reason, s.m_reason, s.upper_bound, s.stated, s.flags, h.tumor_id
FROM registry.stage_editions s
JOIN registry.reports r USING (report_id)
LEFT JOIN registry.stage_editions e8 ON e8.report_id = s.report_id AND e8.edition = 8
LEFT JOIN registry.stage_editions e9 ON e9.report_id = s.report_id AND e9.edition = 9
LEFT JOIN registry.exam_history h ON h.report_id = s.report_id
WHERE s.in_force;
COMMENT ON VIEW registry.staging IS 'One row a staged exam, follow-up scans included. Count cancers from tumors.';
COMMENT ON COLUMN registry.staging.stage_group IS 'The same as "group", under a name that needs no quotes.';
COMMENT ON COLUMN registry.staging."primary" IS 'The position of the primary tumour in lesions.';

CREATE VIEW registry.tumors AS
SELECT c.*, s.edition, s.t, s.n, s.m, s."group", s.stage_group,
       s.t8, s.n8, s.m8, s.group8, s.t9, s.n9, s.m9, s.group9, s.flags
FROM registry.tumor_cases c
LEFT JOIN registry.staging s ON s.report_id = c.stage_report_id;
COMMENT ON VIEW registry.tumors IS 'One row a patient and primary cancer, with its stage before treatment.';
COMMENT ON COLUMN registry.tumors.report_id IS 'The first report that stages it.';
COMMENT ON COLUMN registry.tumors.standalone IS 'Its report has no patient_id, so other scans of it count separately.';
COMMENT ON COLUMN registry.tumors.stage_report_id IS 'The report that gives the stage; null if first seen after treatment.';

CREATE VIEW registry.screening AS
SELECT f.*, r.patient_id, r.exam_date, h.category_with_history
FROM registry.lung_rads_facts f
JOIN registry.reports r USING (report_id)
LEFT JOIN registry.exam_history h USING (report_id);
COMMENT ON VIEW registry.screening IS 'One row an exam with a Lung-RADS category. Only category_with_history uses other exams.';

CREATE VIEW registry.quarantine AS
SELECT report_id, split_part(reason, ':', 1) AS code, reason, patient_id, exam_date, run_id, model_version, rules_version
FROM registry.reports
WHERE status = 'quarantined';
COMMENT ON VIEW registry.quarantine IS 'Reports that gave no facts, and why.';

CREATE VIEW registry.evidence AS
SELECT report_id, fact, position, evidence[span][1] AS start_offset, evidence[span][2] AS end_offset
FROM (
    SELECT report_id, 'lesions' AS fact, position, evidence FROM registry.lesion_facts
    UNION ALL SELECT report_id, 'lymph_nodes', position, evidence FROM registry.lymph_nodes
    UNION ALL SELECT report_id, 'findings', position, evidence FROM registry.findings
    UNION ALL SELECT report_id, 'invasions', position, evidence FROM registry.invasions
    UNION ALL SELECT report_id, 'metastases', position, evidence FROM registry.metastases
    UNION ALL SELECT report_id, 'screening', NULL, evidence FROM registry.lung_rads_facts
    UNION ALL SELECT report_id, 'fleischner', NULL, evidence FROM registry.fleischner
) facts, generate_subscripts(evidence, 1) span
UNION ALL
SELECT report_id, fact, NULL, (span -> 0)::integer, (span -> 1)::integer
FROM registry.stage_editions,
     LATERAL (VALUES ('staging.t', t_reason), ('staging.n', n_reason), ('staging.m', m_reason)) parts (fact, reason),
     jsonb_array_elements(reason -> 'evidence') span
WHERE in_force;
COMMENT ON VIEW registry.evidence IS 'One row a span that a fact rests on: code points [start, end) of report_texts, from 0.';

CREATE VIEW registry.report_texts AS
SELECT report_id, coalesce(j.text, s.text) AS text
FROM registry.source_reports s
LEFT JOIN registry.joined_texts j USING (report_id);
COMMENT ON VIEW registry.report_texts IS 'The text that evidence offsets index. Holds report text.';

CREATE VIEW registry.evidence_quotes AS
SELECT e.*, substr(t.text, e.start_offset + 1, e.end_offset - e.start_offset) AS quote
FROM registry.evidence e
JOIN registry.report_texts t USING (report_id);
COMMENT ON VIEW registry.evidence_quotes IS 'Evidence with the words that it points at. Holds report text.';

-- The analyst's role

-- By name, so that no table added later is open by accident.
CREATE PROCEDURE registry.admit_analyst(analyst name) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA registry TO %I', analyst);
    EXECUTE format(
        'GRANT SELECT ON registry.reports, registry.lesions, registry.tumors, registry.nodules, registry.lymph_nodes,
             registry.findings, registry.invasions, registry.metastases, registry.staging, registry.screening,
             registry.fleischner, registry.evidence, registry.quarantine, registry.runs, registry.quality_results,
             registry.held_batches TO %I',
        analyst
    );
END $$;
COMMENT ON PROCEDURE registry.admit_analyst IS 'Lets a role read the facts, and no report text.';

DO $$
BEGIN
    IF to_regrole('ctreg_analyst') IS NULL THEN
        CREATE ROLE ctreg_analyst NOLOGIN;
    END IF;
    CALL registry.admit_analyst('ctreg_analyst');
EXCEPTION WHEN insufficient_privilege THEN
    NULL;  -- An owner who may not create roles leaves that to the administrator.
END $$;
