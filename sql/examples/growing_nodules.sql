-- Nodules that grew, fastest first
SELECT patient_id AS patient, lobe, first_date, exam_count AS exams, first_long_mm AS from_mm, long_mm AS to_mm,
       round(doubling_days) AS doubling_days
FROM registry.nodules
WHERE doubling_days IS NOT NULL
ORDER BY nodules.doubling_days, patient_id;
