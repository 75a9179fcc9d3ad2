-- The lines of the staged parts, each with its file and its number there.
SELECT file, record, raw
FROM (
    SELECT file, first + generate_subscripts(lines, 1) - 1 AS record, unnest(lines) AS raw
    FROM (
        SELECT
            $files[split_part(filename, '-', 1)::INTEGER] AS file,
            split_part(filename, '-', 2)::BIGINT AS first,
            string_split(content, chr(10)) AS lines
        FROM read_text($parts)
    )
)
WHERE NOT regexp_full_match(raw, '\s*')
