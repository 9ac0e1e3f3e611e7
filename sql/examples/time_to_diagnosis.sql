-- Days to diagnosis, by the year of first suspicion
SELECT date_part('year', suspected_date)::integer AS year, count(*) AS cancers,
       percentile_disc(0.5) WITHIN GROUP (ORDER BY days_to_diagnosis) AS median_days,
       max(days_to_diagnosis) AS longest,
       percentile_disc(0.5) WITHIN GROUP (ORDER BY confirmed_date - first_seen_date) AS median_from_first_sighting
FROM registry.cases
WHERE days_to_diagnosis IS NOT NULL
GROUP BY 1
ORDER BY 1;
