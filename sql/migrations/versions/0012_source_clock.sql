ALTER TABLE registry.runs ADD utc_offset interval;
COMMENT ON COLUMN registry.runs.utc_offset IS 'How far the source''s updated_at, and so nightly_cursor, were ahead of UTC.';
COMMENT ON COLUMN registry.runs.model_version IS 'The model that it began with. Empty if it failed before it had one.';
