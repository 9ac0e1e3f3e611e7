-- What a drop folder has delivered

CREATE TABLE registry.inbox (
    LIKE registry.source_reports INCLUDING DEFAULTS INCLUDING COMMENTS,
    file       text NOT NULL,
    written_at timestamp NOT NULL,
    PRIMARY KEY (report_id)
);
ALTER TABLE registry.inbox DROP read_at, ALTER checksum SET NOT NULL, ALTER checksum ADD GENERATED ALWAYS AS IDENTITY;
CREATE INDEX ON registry.inbox (file) WHERE fault IS NOT NULL;
CREATE INDEX ON registry.inbox (patient_id) WHERE patient_id LIKE 'Patient/%';
COMMENT ON TABLE registry.inbox IS
    'The latest version of each report that a drop folder has delivered, in the columns of source_reports. Holds report text.';
COMMENT ON COLUMN registry.inbox.updated_at IS 'The report''s own time, or else written_at.';
COMMENT ON COLUMN registry.inbox.checksum IS 'A number that changes whenever the row does.';
COMMENT ON COLUMN registry.inbox.file IS 'The file that this version came in, by its path within the folder.';
COMMENT ON COLUMN registry.inbox.written_at IS 'When that file was last written, in UTC. It orders versions that have the same time.';

CREATE TABLE registry.inbox_files (
    name        text PRIMARY KEY,
    read_as     text NOT NULL,
    size        bigint NOT NULL,
    modified_ns bigint NOT NULL,
    digest      text NOT NULL,
    mapping     text
);
COMMENT ON TABLE registry.inbox_files IS 'The files that are in the drop folder and have been read. Delete a row to have its file read again.';
COMMENT ON COLUMN registry.inbox_files.name IS 'Its path within the folder.';
COMMENT ON COLUMN registry.inbox_files.read_as IS 'Its path when it was first read, which may be a report''s id.';
COMMENT ON COLUMN registry.inbox_files.size IS 'In bytes.';
COMMENT ON COLUMN registry.inbox_files.modified_ns IS 'When it was last written, in nanoseconds since 1970.';
COMMENT ON COLUMN registry.inbox_files.digest IS 'SHA-256, by which it is known after a move within the folder.';
COMMENT ON COLUMN registry.inbox_files.mapping IS 'A hash of the settings that it was read with. Null if every run is to try it again.';

CREATE TABLE registry.inbox_patients (
    reference  text PRIMARY KEY,
    patient_id text,
    birth_date date,
    sex        text,
    death_date date
);
COMMENT ON TABLE registry.inbox_patients IS 'The FHIR Patients that a drop folder has delivered, for reports that come without theirs.';
COMMENT ON COLUMN registry.inbox_patients.reference IS 'As a report names it, such as Patient/17.';
COMMENT ON COLUMN registry.inbox_patients.patient_id IS 'The medical record number.';
COMMENT ON COLUMN registry.inbox_patients.birth_date IS 'From birthDate.';
COMMENT ON COLUMN registry.inbox_patients.sex IS 'From gender: female, male or other.';
COMMENT ON COLUMN registry.inbox_patients.death_date IS 'From deceasedDateTime.';
