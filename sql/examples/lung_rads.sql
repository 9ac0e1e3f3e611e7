-- Screening exams by Lung-RADS, from the report alone and with earlier exams
SELECT category, category_with_history, count(*) AS exams
FROM registry.screening
GROUP BY 1, 2
ORDER BY 1, 2;
