-- +goose Up

ALTER TABLE invocations
    ADD recovery   json NOT NULL DEFAULT '{}',
    ADD lineage    json NOT NULL DEFAULT '{}',
    ADD superseded boolean NOT NULL DEFAULT false, -- a retry has taken over its operation key
    ADD delivery   text NOT NULL DEFAULT '',
    DROP CONSTRAINT invocations_environment_id_operation_key_key;
CREATE UNIQUE INDEX invocations_by_operation_key ON invocations (environment_id, operation_key) WHERE NOT superseded;

-- A provider's webhook names an email by its id, or by our tag if we never learnt the id.
CREATE INDEX invocations_by_reference ON invocations (provider_reference) WHERE provider_reference IS NOT NULL;
CREATE INDEX invocations_in_doubt ON invocations (substring(request_digest FOR 12))
    WHERE state = 'unknown' OR reason = 'resolved_by_operator';

UPDATE invocations SET recovery = '{"doubted":true}'
WHERE (environment_id, id) IN (SELECT environment_id, subject COLLATE "C" FROM journal WHERE type = 'action.unknown');
UPDATE invocations SET due_at = now(), recovery = (recovery::jsonb || jsonb_build_object('lookingSince', now()))::json
WHERE state = 'unknown' OR state = 'acknowledged' AND reason = 'not_read_back';

ALTER TABLE evidence
    ADD actor_type text NOT NULL DEFAULT 'system',
    ADD actor_id   text NOT NULL DEFAULT '';

-- Kept on the counter with no subject, also for a limit with "per".
ALTER TABLE limit_counters ADD warned boolean NOT NULL DEFAULT false;

-- One row for each secret whose provider has stated a rate.
CREATE TABLE paces (
    environment_id uuid NOT NULL,
    secret_name    text COLLATE "C" NOT NULL,
    pace           json NOT NULL,
    PRIMARY KEY (environment_id, secret_name)
);
