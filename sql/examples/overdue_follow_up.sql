-- Patients whose work-up or next CT is over 30 days late, latest exam first
SELECT patient_id, exam_date, guideline, category, due_date, days_overdue
FROM registry.overdue_follow_ups(as_of => current_date, grace_days => 30)
WHERE category NOT IN ('1', '2')  -- those only wait for their yearly screen
ORDER BY exam_date DESC, patient_id;
