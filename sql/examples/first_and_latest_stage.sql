-- Patients by their first and their latest stage (TNM 8)
SELECT registry.major_stage(first_group8) AS first_stage, registry.major_stage(latest_group8) AS latest_stage,
       count(*) AS patients
FROM registry.patients
WHERE cancer_count > 0
GROUP BY 1, 2
ORDER BY 1, 2;
