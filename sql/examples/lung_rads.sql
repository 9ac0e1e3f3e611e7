-- Screened patients by year and Lung-RADS category, at their first screen of the year
SELECT year, category, patients, percent
FROM registry.lung_rads_by_year
ORDER BY year, category;
