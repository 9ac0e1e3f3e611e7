-- Nodules that grew, fastest first
SELECT patient_id, lobe, first_date, exam_count AS exams, first_long_mm, long_mm, round(doubling_days) AS doubling_days
FROM registry.nodules
WHERE doubling_days IS NOT NULL
ORDER BY nodules.doubling_days, patient_id;
