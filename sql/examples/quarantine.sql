-- Reports that gave no facts
SELECT code, count(*) AS reports
FROM registry.quarantine
GROUP BY 1
ORDER BY 2 DESC, 1;
