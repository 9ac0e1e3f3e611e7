-- Where cancers had spread when they were first staged
SELECT name AS site, count(*) AS cancers
FROM registry.cancer_facts
WHERE fact = 'metastases'
GROUP BY 1
ORDER BY 2 DESC, 1;
