-- +goose Up

CREATE TABLE policies (
    environment_id uuid NOT NULL REFERENCES environments,
    id             text COLLATE "C" NOT NULL,
    version        integer NOT NULL,
    deleted        boolean NOT NULL,
    PRIMARY KEY (environment_id, id)
);

CREATE TABLE policy_versions (
    environment_id uuid NOT NULL,
    policy_id      text COLLATE "C" NOT NULL,
    version        integer NOT NULL CHECK (version > 0),
    operation      text NOT NULL CHECK (operation IN ('created', 'updated', 'deleted')),
    policy         json NOT NULL,
    actor_type     text NOT NULL,
    actor_id       text NOT NULL,
    change_note    text,
    PRIMARY KEY (environment_id, policy_id, version),
    FOREIGN KEY (environment_id, policy_id) REFERENCES policies
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON policy_versions EXECUTE FUNCTION refuse_rewrite();

ALTER TABLE action_versions ADD hold_seconds integer NOT NULL DEFAULT 0 CHECK (hold_seconds >= 0);

-- A free-standing approval has an empty invocation_id.
ALTER TABLE approvals
    ADD quorum json NOT NULL DEFAULT '[{"count":1}]',
    ADD policy json,
    ADD edit   json,
    DROP CONSTRAINT approvals_status_check,
    ADD CHECK (status IN ('pending', 'approved', 'denied', 'expired', 'auto_approved', 'auto_denied'));
CREATE INDEX approvals_denied ON approvals (request_digest, decided_at) WHERE status = 'denied';
CREATE INDEX approvals_expiring ON approvals (expires_at) WHERE status = 'pending' AND invocation_id = '';

ALTER TABLE invocations ADD edit json;
UPDATE invocations SET
    decision = CASE WHEN decision->>'status' = 'approved' THEN (decision::jsonb || '{"voters":[""]}')::json ELSE decision END,
    target = (target::jsonb || jsonb_build_object('title', request->>'subject', 'audience', (
        SELECT string_agg(address || CASE field WHEN 'bcc' THEN ' (bcc)' ELSE '' END, ', ')
        FROM unnest(ARRAY['to', 'cc', 'bcc']) AS field, json_array_elements_text(request->field) AS address)))::json;

-- Graded invocations by the hour in which they were asked for.
INSERT INTO tallies (environment_id, list, owner, state, count)
SELECT environment_id, 'grades', to_char(created_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24'), CASE state WHEN 'expired' THEN 'refused' ELSE state END, count(*)
FROM invocations WHERE state NOT IN ('awaiting_approval', 'queued', 'sending') GROUP BY 1, 3, 4;
