-- New cancers by year and stage before treatment (TNM 8)
SELECT extract(year FROM first_date)::integer AS year,
       count(*) AS cancers,
       count(*) FILTER (WHERE group8 ~ '^I([AB]|$)') AS "I",
       count(*) FILTER (WHERE group8 ~ '^II([AB]|$)') AS "II",
       count(*) FILTER (WHERE group8 ~ '^III') AS "III",
       count(*) FILTER (WHERE group8 ~ '^IV') AS "IV",
       count(*) FILTER (WHERE group8 IS NULL OR group8 !~ '^I') AS other
FROM registry.tumors
GROUP BY 1
ORDER BY 1;
