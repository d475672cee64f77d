-- +goose Up

-- Every stored row met the narrower rule, so none is read again.
ALTER TABLE invocations
    ALTER impact DROP NOT NULL, -- a declared action may count as nothing
    DROP CONSTRAINT invocations_state_check,
    ADD CONSTRAINT invocations_state_check CHECK (state = ANY ('{awaiting_approval, queued, sending, provider_pending,
        acknowledged, confirmed, unknown, failed, refused, denied, expired}')) NOT VALID;

CREATE TABLE previews (
    environment_id    uuid NOT NULL,
    id                text COLLATE "C" NOT NULL,
    action_id         text NOT NULL,
    action_name       text NOT NULL,
    action_version_id text NOT NULL,
    adapter           text NOT NULL,
    request           json NOT NULL,
    request_digest    bytea NOT NULL,
    salt              bytea NOT NULL,
    target            json NOT NULL,
    impact            json,
    outlook           json NOT NULL,
    supersedes        text,
    invocation_id     text, -- the one that has used it
    expires_at        timestamptz NOT NULL,
    created_at        timestamptz NOT NULL,
    PRIMARY KEY (environment_id, id)
);
CREATE INDEX previews_unused ON previews (expires_at) WHERE invocation_id IS NULL;
