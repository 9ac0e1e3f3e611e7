-- The five nodules that grew fastest, exam by exam
SELECT t.patient_id, t.lobe, t.exam_date, t.long_mm, t.interval_days, t.growth_mm, round(t.doubling_days) AS doubling_days
FROM (
    SELECT nodule_id, doubling_days FROM registry.nodules
    WHERE doubling_days IS NOT NULL
    ORDER BY doubling_days, nodule_id LIMIT 5
) fastest
JOIN registry.nodule_timelines t USING (nodule_id)
ORDER BY fastest.doubling_days, nodule_id, t.exam_date;
