-- Enlarged nodes and the words that they come from
-- This reads report text, which the role ctreg_analyst may not.
SELECT n.report_id, n.region, n.short_mm, e.quote
FROM (
    SELECT * FROM registry.lymph_nodes JOIN registry.exams USING (report_id)
    WHERE affirmed
    ORDER BY report_id, position LIMIT 6
) n,
LATERAL (
    SELECT string_agg(quote, ' … ' ORDER BY start_offset) AS quote FROM registry.evidence_quotes
    WHERE report_id = n.report_id AND fact = 'lymph_nodes' AND position = n.position
) e
ORDER BY n.report_id, n.position;
