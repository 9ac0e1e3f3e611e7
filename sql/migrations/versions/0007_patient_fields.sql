ALTER TABLE registry.source_reports ADD procedure text, ADD birth_date date, ADD sex text, ADD death_date date;
ALTER TABLE registry.pending_reports ADD procedure text, ADD birth_date date, ADD sex text, ADD death_date date;
ALTER TABLE registry.reports ADD procedure text, ADD birth_date date, ADD sex text, ADD death_date date;
ALTER TABLE registry.patients ADD birth_date date, ADD sex text, ADD death_date date;

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['source_reports', 'pending_reports', 'reports'] LOOP
        EXECUTE replace($comments$
            COMMENT ON COLUMN registry.@.procedure IS
                'The exam''s name or code in the source. Where it tells the modality and body part, it decides the scope.';
            COMMENT ON COLUMN registry.@.birth_date IS 'The patient''s day of birth, as this report''s row gives it.';
            COMMENT ON COLUMN registry.@.sex IS 'female, male or other, as this report''s row gives it.';
            COMMENT ON COLUMN registry.@.death_date IS 'The patient''s day of death, as this report''s row gives it.';
            COMMENT ON COLUMN registry.@.age IS 'The patient''s age in years at the exam, as the source gives it or else from birth_date.';
        $comments$, '@', name);
    END LOOP;
END $$;
COMMENT ON COLUMN registry.exams.age IS 'The patient''s age in years at the exam, as the source gives it or else from birth_date.';
COMMENT ON COLUMN registry.patients.birth_date IS 'The day of birth, from the latest of the patient''s reports that gives one.';
COMMENT ON COLUMN registry.patients.sex IS 'female, male or other, from the latest of the patient''s reports that gives it.';
COMMENT ON COLUMN registry.patients.death_date IS 'The day of death, from the latest of the patient''s reports that gives one.';

CREATE VIEW registry.patient_details AS
SELECT patient_id,
       (array_agg(birth_date ORDER BY exam_date DESC NULLS LAST, report_id) FILTER (WHERE birth_date IS NOT NULL))[1] AS birth_date,
       (array_agg(sex ORDER BY exam_date DESC NULLS LAST, report_id) FILTER (WHERE sex IS NOT NULL))[1] AS sex,
       (array_agg(death_date ORDER BY exam_date DESC NULLS LAST, report_id) FILTER (WHERE death_date IS NOT NULL))[1] AS death_date
FROM registry.reports
WHERE patient_id IS NOT NULL AND status <> 'cancelled' AND num_nonnulls(birth_date, sex, death_date) > 0
GROUP BY patient_id;
COMMENT ON VIEW registry.patient_details IS
    'What a patient''s reports say of them, reports of other kinds of exam included. It is copied to patients.';
COMMENT ON COLUMN registry.patient_details.patient_id IS 'The patient, by their id in the source.';
COMMENT ON COLUMN registry.patient_details.birth_date IS 'The day of birth, from the latest report that gives one.';
COMMENT ON COLUMN registry.patient_details.sex IS 'female, male or other, from the latest report that gives it.';
COMMENT ON COLUMN registry.patient_details.death_date IS 'The day of death, from the latest report that gives one.';
