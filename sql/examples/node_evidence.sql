-- Enlarged nodes and the words that they come from
SELECT n.report_id, n.region, n.short_mm, e.quote
FROM registry.lymph_nodes n
JOIN registry.evidence_quotes e ON e.report_id = n.report_id AND e.fact = 'lymph_nodes' AND e.position = n.position
WHERE n.affirmed
ORDER BY n.report_id, n.position, e.start_offset
LIMIT 6;
