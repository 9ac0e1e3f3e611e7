-- New cancers by year and stage before treatment (TNM 8)
SELECT year,
       sum(cancers)::integer AS cancers,
       coalesce(sum(cancers) FILTER (WHERE stage = '0'), 0)::integer AS "0",
       coalesce(sum(cancers) FILTER (WHERE stage = 'I'), 0)::integer AS "I",
       coalesce(sum(cancers) FILTER (WHERE stage = 'II'), 0)::integer AS "II",
       coalesce(sum(cancers) FILTER (WHERE stage = 'III'), 0)::integer AS "III",
       coalesce(sum(cancers) FILTER (WHERE stage = 'IV'), 0)::integer AS "IV",
       coalesce(sum(cancers) FILTER (WHERE stage = 'unknown'), 0)::integer AS unknown
FROM registry.stage_by_year
GROUP BY year
ORDER BY year;
