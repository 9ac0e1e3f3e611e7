-- Follow-up that has fallen due, and how much of it came within 30 days of that
SELECT guideline, category, count(*) AS due,
       count(*) FILTER (WHERE closed_on <= due_date + 30) AS on_time,
       count(*) FILTER (WHERE closed_on > due_date + 30) AS late,
       count(*) FILTER (WHERE closed_on IS NULL) AS still_open
FROM registry.follow_ups
WHERE due_date < current_date - 30 AND patient_id IS NOT NULL
GROUP BY 1, 2
ORDER BY 1, 2;
