-- A model that was stored in an earlier format cannot answer, and is trained again.
ALTER TABLE models
    -- The format of `parameters`.
    ADD COLUMN format integer NOT NULL DEFAULT 1,
    -- The last format for which training was queued, so that an upgrade queues it once.
    ADD COLUMN queued_format integer NOT NULL DEFAULT 1;

-- A report is derived from the parameters, and comes back with them.
UPDATE models SET report = NULL;

-- An unfinished linkage is planned again, so that it does not mix the scores of two formats.
UPDATE linkage_runs SET source_version = NULL, target_version = NULL WHERE finished_at IS NULL;
