-- Find the records that were met before. Two equal lines within one file are two events, unless they have the same id.
CREATE TEMP TABLE copies AS
WITH numbered AS (
    SELECT
        file, number, ref, identity, has_id, timestamp, host IS NOT NULL AS has_host,
        CASE WHEN has_id THEN 1 ELSE row_number() OVER (PARTITION BY file, identity ORDER BY number) END AS occurrence
    FROM stored
    WHERE identity IN (
        SELECT identity FROM stored GROUP BY identity HAVING count(*) > 1 AND (bool_or(has_id) OR min(file) < max(file))
    )
)
-- Each is compared with its first copy and with the one before it, since a third export may overlap only the second.
SELECT file, ref, has_id, has_host, timestamp, unnest(CASE WHEN has_id OR first = before THEN [first] ELSE [first, before] END, recursive := true)
FROM (
    SELECT *, first(place) OVER same AS first, lag(place) OVER same AS before
    FROM (SELECT *, {duplicate_of: ref, first_file: file} AS place FROM numbered)
    WINDOW same AS (PARTITION BY identity, occurrence ORDER BY file, number)
    QUALIFY row_number() OVER same > 1
);

-- Two servers can log the same line in the same second. So without an id, two files must be alike as a whole, or else
-- overlap in time. If their records name no host, nearly all that one of them has in the overlap must be in both.
CREATE TEMP TABLE duplicates AS
WITH sizes AS (
    SELECT file, count(*) AS records FROM stored WHERE file IN (SELECT unnest([file, first_file]) FROM copies) GROUP BY file
),
pairs AS (
    SELECT file, first_file, count(*) AS shared, bool_or(has_host) AS has_host, min(timestamp) AS first, max(timestamp) AS last
    FROM copies WHERE NOT has_id GROUP BY ALL
),
in_overlap AS (
    SELECT later, earlier, min(records) AS fewest
    FROM (
        SELECT later, earlier, count(*) AS records
        FROM (SELECT file AS later, first_file AS earlier, unnest([file, first_file]) AS side, first, last FROM pairs WHERE NOT has_host)
        JOIN stored ON stored.file = side AND timestamp BETWEEN first AND last
        GROUP BY later, earlier, side
    )
    GROUP BY ALL
),
overlapping AS (
    SELECT pairs.file, first_file
    FROM pairs
    JOIN sizes AS own ON own.file = pairs.file
    JOIN sizes AS other ON other.file = first_file
    LEFT JOIN in_overlap ON later = pairs.file AND earlier = first_file
    WHERE shared = greatest(own.records, other.records)
        OR ((first < last OR (first = last AND shared = least(own.records, other.records))) AND (has_host OR shared >= 0.9 * fewest))
),
confirmed AS (
    SELECT ref, arg_min(duplicate_of, first_file) AS duplicate_of
    FROM copies SEMI JOIN overlapping USING (file, first_file) WHERE NOT has_id GROUP BY ref
)
SELECT ref, duplicate_of FROM copies WHERE has_id
UNION ALL
SELECT own.ref, coalesce(earlier.duplicate_of, own.duplicate_of)
FROM confirmed AS own LEFT JOIN confirmed AS earlier ON earlier.ref = own.duplicate_of;
