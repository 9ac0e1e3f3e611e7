-- Cancers by stage before treatment (TNM 8): confirmed, or only suspected on CT
SELECT stage, sum(confirmed)::integer AS confirmed, sum(suspected)::integer AS suspected
FROM registry.stage_by_year
GROUP BY 1
ORDER BY 1;
