-- What decides T, N and M, and how often it is only probable
SELECT category, reason, count(*) AS cancers, count(*) FILTER (WHERE hedged) AS hedged
FROM (
    SELECT 1 AS part, t AS category, t_reason AS reason, t_hedged AS hedged FROM registry.stage_reasons
    UNION ALL SELECT 2, n, n_reason, n_hedged FROM registry.stage_reasons
    UNION ALL SELECT 3, m, m_reason, m_hedged FROM registry.stage_reasons
) parts
WHERE category IS NOT NULL
GROUP BY part, category, reason
ORDER BY part, category, reason;
