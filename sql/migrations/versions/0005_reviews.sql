CREATE TABLE registry.reviews (
    review_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    report_id text NOT NULL,
    text_hash text NOT NULL,
    action    text NOT NULL CHECK (action IN ('accept', 'change', 'add', 'remove', 'tag', 'import')),
    part      text,
    was       jsonb,
    now       jsonb,
    sheet     jsonb,
    sentences jsonb,
    made_by   text NOT NULL,
    made_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    undone_by text,
    undone_at timestamptz,
    FOREIGN KEY (report_id, text_hash) REFERENCES registry.corrected_texts ON DELETE CASCADE
);
CREATE INDEX ON registry.reviews (report_id, text_hash, review_id);
COMMENT ON TABLE registry.reviews IS
    'One row a step that a registrar took. Of a text''s steps, the latest that is not undone is in force. Holds words of reports.';
COMMENT ON COLUMN registry.reviews.review_id IS 'Numbers the steps in the order in which they were taken.';
COMMENT ON COLUMN registry.reviews.report_id IS 'The report that was reviewed.';
COMMENT ON COLUMN registry.reviews.text_hash IS 'SHA-256 of its text then. The step holds only while the text is the same.';
COMMENT ON COLUMN registry.reviews.action IS
    'accept: the record is right. change, add, remove: one row. tag: entities. import: entities from BRAT.';
COMMENT ON COLUMN registry.reviews.part IS 'The list that the row is in, such as lesions.';
COMMENT ON COLUMN registry.reviews.was IS 'The row before the step, or the corrections of entities that it withdrew.';
COMMENT ON COLUMN registry.reviews.now IS 'The row after the step, or the corrections of entities that it made.';
COMMENT ON COLUMN registry.reviews.sheet IS 'All the report''s facts after the step. Null where the extractor''s still stand.';
COMMENT ON COLUMN registry.reviews.sentences IS 'The sentences, with their entities, that the step lets train.';
COMMENT ON COLUMN registry.reviews.made_by IS 'Who took the step.';
COMMENT ON COLUMN registry.reviews.made_at IS 'When it was taken.';
COMMENT ON COLUMN registry.reviews.undone_by IS 'Who undid it.';
COMMENT ON COLUMN registry.reviews.undone_at IS 'When it was undone; null while it stands.';

CREATE TABLE registry.extracted_records (
    report_id text PRIMARY KEY,
    text_hash text NOT NULL,
    record    jsonb NOT NULL,
    FOREIGN KEY (report_id, text_hash) REFERENCES registry.corrected_texts ON DELETE CASCADE
);
COMMENT ON TABLE registry.extracted_records IS
    'The extractor''s own latest answer for each report whose rows in the other tables are a registrar''s.';
COMMENT ON COLUMN registry.extracted_records.report_id IS 'The report.';
COMMENT ON COLUMN registry.extracted_records.text_hash IS 'SHA-256 of the text that was read.';
COMMENT ON COLUMN registry.extracted_records.record IS 'The record, as ctreg extract writes it.';

CREATE TABLE registry.review_claims (
    registrar  text PRIMARY KEY,
    report_id  text NOT NULL,
    claimed_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
COMMENT ON TABLE registry.review_claims IS 'The report that each registrar last had open, so that the queue gives others another.';
COMMENT ON COLUMN registry.review_claims.registrar IS 'The registrar''s name.';
COMMENT ON COLUMN registry.review_claims.report_id IS 'The report that they have open.';
COMMENT ON COLUMN registry.review_claims.claimed_at IS 'When they last opened or changed it.';

ALTER TABLE registry.reports
    ADD review_status text CHECK (review_status IN ('corrected', 'accepted')),
    ADD reviewed_by   text,
    ADD reviewed_at   timestamptz;
COMMENT ON COLUMN registry.reports.review_status IS
    'Null where the facts are the extractor''s. corrected: a registrar changed them. accepted: a registrar signed them off.';
COMMENT ON COLUMN registry.reports.reviewed_by IS 'The registrar who last corrected or accepted its facts.';
COMMENT ON COLUMN registry.reports.reviewed_at IS 'When they did.';

CREATE FUNCTION registry.review_priority(reasons text[]) RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(sum(CASE
        WHEN reason = 'text_changed_since_review' THEN 100
        WHEN reason IN ('cancer_not_staged', 'stated_stage_differs', 'stated_category_differs') THEN 8
        WHEN reason IN ('size_conflict', 'place_conflict', 'unlinked_metastasis', 'unlinked_invasion') THEN 5
        WHEN reason IN ('tumour_unmeasured', 'node_without_place', 'invasion_unconfirmed', 'multiple_primaries',
                        'tumour_side_unknown') THEN 3
        WHEN reason = 'unlinked_size' THEN 1
        ELSE 2
    END), 0)::integer FROM unnest(reasons) reason
$$;
COMMENT ON FUNCTION registry.review_priority IS 'Orders the review queue: the more that the reasons could change, the higher.';
CREATE INDEX review_queue ON registry.reports
    (registry.review_priority(review_reasons) DESC, exam_date DESC NULLS LAST, report_id) WHERE needs_review;
CREATE INDEX ON registry.reports (replaced_by) WHERE replaced_by IS NOT NULL;

UPDATE registry.reports SET needs_review = true, review_reasons = review_reasons || '{text_changed_since_review}'
WHERE status = 'ok' AND report_id IN (SELECT report_id FROM registry.outdated_corrections);
