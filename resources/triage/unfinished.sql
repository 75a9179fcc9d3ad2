-- When the last triage began, if it has not finished. No row otherwise.
-- It has finished if none of its calls on the events broke off, and its turn went on to a message or completed.
SELECT run.started_at
FROM (SELECT * FROM calls WHERE tool = 'detect__run' AND asked_by = 'command' ORDER BY number DESC LIMIT 1) AS run
JOIN turns ON turns.number = substr(run.turn, 2)
WHERE EXISTS (
    -- Its calls on the events are the run, the grouping and the overview.
    SELECT 1 FROM (SELECT * FROM calls WHERE turn = run.turn AND number >= run.number ORDER BY number LIMIT 3)
    WHERE status IN ('error', 'timeout') AND tool IN ('detect__run', 'detect__incidents', 'logs__query')
) OR (
    turns.stop_reason IS NOT 'completed'
    AND NOT EXISTS (
        SELECT 1 FROM messages
        WHERE conversation = run.conversation AND turn = run.turn AND author != 'analyst'
            AND created_at >= run.started_at
    )
)
