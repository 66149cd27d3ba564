-- The links of run $1 that its first $3 linked source trajectories after place $2 lead to, directly
-- or through shared partners. OFFSET 0 keeps each lookup on its index, whatever the statistics say.
WITH RECURSIVE reached (is_source, place) AS (
    (SELECT DISTINCT true, source_place FROM linkage_outcomes
     WHERE run_id = $1 AND status = ANY($4) AND source_place > $2
     ORDER BY source_place LIMIT $3)
    UNION
    SELECT NOT reached.is_source, partner.place
    FROM reached CROSS JOIN LATERAL (
        SELECT target_place AS place FROM linkage_outcomes
        WHERE reached.is_source AND run_id = $1 AND source_place = reached.place
          AND status = ANY($4)
        UNION ALL
        SELECT source_place FROM linkage_outcomes
        WHERE NOT reached.is_source AND run_id = $1 AND target_place = reached.place
          AND status = ANY($4)
        OFFSET 0
    ) partner
)
SELECT link.*
FROM reached CROSS JOIN LATERAL (
    SELECT source_place, source_id, target_id FROM linkage_outcomes
    WHERE run_id = $1 AND source_place = reached.place AND status = ANY($4)
    OFFSET 0
) link
WHERE reached.is_source
ORDER BY source_place, target_id
