-- Corrections

CREATE FUNCTION registry.text_hash(text) RETURNS text LANGUAGE sql STABLE STRICT
AS $$ SELECT encode(sha256(convert_to($1, 'UTF8')), 'hex') $$;

-- No foreign key to reports: a report's rows are deleted and written anew whenever it is extracted again.
CREATE TABLE registry.corrected_texts (
    report_id text,
    text_hash text,
    language  text NOT NULL,
    made_from text[] NOT NULL,
    PRIMARY KEY (report_id, text_hash)
);
CREATE INDEX ON registry.corrected_texts USING gin (made_from);
COMMENT ON TABLE registry.corrected_texts IS 'Each version of a report''s text that has corrections or reviews.';
COMMENT ON COLUMN registry.corrected_texts.text_hash IS 'SHA-256 of the text in report_texts, as it was then.';
COMMENT ON COLUMN registry.corrected_texts.made_from IS 'The report and its addenda. Deleting any of them purges this row.';

CREATE TABLE registry.corrections (
    correction_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    report_id     text NOT NULL,
    text_hash     text NOT NULL,
    start_offset  integer NOT NULL CHECK (start_offset >= 0),
    end_offset    integer NOT NULL CHECK (end_offset > start_offset),
    words         text NOT NULL,
    tag           text,
    lexicon_table text CHECK ((lexicon_table IS NULL) = (code IS NULL)),
    code          text CHECK (code IS NULL OR tag IS NOT NULL),
    made_by       text NOT NULL,
    made_at       timestamptz NOT NULL DEFAULT clock_timestamp(),
    withdrawn_by  text,
    withdrawn_at  timestamptz,
    FOREIGN KEY (report_id, text_hash) REFERENCES registry.corrected_texts ON DELETE CASCADE
);
CREATE INDEX ON registry.corrections (report_id, text_hash);
CREATE UNIQUE INDEX ON registry.corrections (report_id, text_hash, start_offset, end_offset) WHERE withdrawn_at IS NULL;
COMMENT ON TABLE registry.corrections IS 'What a span of a report really is, with who said so. Holds words of reports.';
COMMENT ON COLUMN registry.corrections.words IS 'The span''s text, folded.';
COMMENT ON COLUMN registry.corrections.tag IS 'A tag of the labelling guide; null where the words are no entity.';
COMMENT ON COLUMN registry.corrections.code IS 'What the words mean: a code of lexicon_table.';
COMMENT ON COLUMN registry.corrections.withdrawn_at IS 'When it was taken back, or replaced by one that overlaps it.';

CREATE TABLE registry.reviewed_sentences (
    report_id    text,
    text_hash    text,
    start_offset integer,
    end_offset   integer NOT NULL CHECK (end_offset > start_offset),
    section      text NOT NULL,
    opens_line   boolean NOT NULL,
    continues    boolean NOT NULL,
    tagged       jsonb NOT NULL,
    reviewed_by  text NOT NULL,
    reviewed_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (report_id, text_hash, start_offset),
    FOREIGN KEY (report_id, text_hash) REFERENCES registry.corrected_texts ON DELETE CASCADE
);
COMMENT ON TABLE registry.reviewed_sentences IS 'Sentences whose every entity is right once corrected. Only these train.';
COMMENT ON COLUMN registry.reviewed_sentences.tagged IS
    'The model''s entities at the review, as [label, spans] within the sentence. Corrections apply over them.';

CREATE VIEW registry.outdated_corrections AS
SELECT correction_id, report_id, c.text_hash, made_by, made_at
FROM registry.corrections c
JOIN registry.report_texts t USING (report_id)
WHERE withdrawn_at IS NULL AND c.text_hash <> registry.text_hash(t.text);
COMMENT ON VIEW registry.outdated_corrections IS 'Corrections of a text that has since changed. They no longer train.';

CREATE VIEW registry.site_terms AS
SELECT correction_id, language, lexicon_table, code, words, made_at AS valid_from, withdrawn_at AS valid_until
FROM registry.corrections
JOIN registry.corrected_texts USING (report_id, text_hash)
WHERE code IS NOT NULL;
COMMENT ON VIEW registry.site_terms IS
    'The site lexicon with its history. Of the rows valid at one time, the latest for the same words wins. Holds words of reports.';

CREATE FUNCTION registry.purge_corrections() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM registry.source_reports WHERE report_id = OLD.report_id) THEN
        DELETE FROM registry.corrected_texts WHERE made_from @> ARRAY[OLD.report_id];
    END IF;
    RETURN NULL;
END $$;
-- Deferred, because an amended report is deleted and inserted again in one transaction.
CREATE CONSTRAINT TRIGGER purge_corrections AFTER DELETE ON registry.source_reports
DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION registry.purge_corrections();

-- Models

CREATE TABLE registry.models (
    version          text PRIMARY KEY,
    trained_at       timestamptz NOT NULL DEFAULT clock_timestamp(),
    material_hash    text NOT NULL,
    sentences        integer NOT NULL,
    compared_with    text NOT NULL,
    fact_f1          jsonb NOT NULL,
    compared_fact_f1 jsonb NOT NULL
);
COMMENT ON TABLE registry.models IS 'One row a retrained model, promoted or not.';
COMMENT ON COLUMN registry.models.material_hash IS 'Of all that it was trained and compared on. The same again is skipped.';
COMMENT ON COLUMN registry.models.sentences IS 'How many of the site''s sentences it was trained on.';
COMMENT ON COLUMN registry.models.fact_f1 IS 'On the comparison set, by language and for "all".';
COMMENT ON COLUMN registry.models.compared_fact_f1 IS 'The same for compared_with, the model that was then in use.';

CREATE TABLE registry.model_files (
    version text REFERENCES registry.models ON DELETE CASCADE,
    name    text CHECK (name ~ '^\w+\.\w+$'),
    content bytea NOT NULL,
    PRIMARY KEY (version, name)
);
ALTER TABLE registry.model_files ALTER content SET STORAGE EXTERNAL;  -- weights do not compress
COMMENT ON TABLE registry.model_files IS 'Each model''s folder, kept here because workers share no disk.';

CREATE TABLE registry.promotions (
    promotion_id   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    version        text REFERENCES registry.models,
    promoted_by    text NOT NULL,
    promoted_at    timestamptz NOT NULL DEFAULT clock_timestamp(),
    rolled_back_by text,
    rolled_back_at timestamptz
);
COMMENT ON TABLE registry.promotions IS 'The latest that is not rolled back names the model in use.';
COMMENT ON COLUMN registry.promotions.version IS 'Null for the model that ships with ctreg.';
