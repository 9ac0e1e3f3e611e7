-- Possible lung cancers by status, and how many of them count in tumors
SELECT status, status_reason, count(*) AS cases, count(tumor_id) AS in_tumors
FROM registry.cases
GROUP BY 1, 2
ORDER BY 1, 3 DESC, 2;
