-- +goose Up

-- Ids sort by age (internal/ids), which needs byte order. Documents are json,
-- not jsonb, so that they come back with the bytes that were digested.

CREATE TABLE workspaces (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    slug       text NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- Every change to an environment first locks its row here.
CREATE TABLE environments (
    id            uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    workspace_id  uuid NOT NULL REFERENCES workspaces,
    slug          text NOT NULL,
    kind          text NOT NULL CHECK (kind IN ('development', 'staging', 'production')),
    -- Names the present configuration. Random, so that a restored database
    -- cannot reach a value that a replica has cached for other contents.
    revision      uuid NOT NULL DEFAULT gen_random_uuid(),
    halted_at     timestamptz,
    halted_reason text,
    created_at    timestamptz NOT NULL DEFAULT now(),
    updated_at    timestamptz NOT NULL DEFAULT now(),
    UNIQUE (workspace_id, slug)
);

CREATE TABLE users (
    id            uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    workspace_id  uuid NOT NULL REFERENCES workspaces,
    email         text NOT NULL CHECK (email = lower(email)),
    password_hash text,
    created_at    timestamptz NOT NULL DEFAULT now(),
    UNIQUE (workspace_id, email)
);

CREATE TABLE members (
    environment_id uuid NOT NULL REFERENCES environments,
    user_id        uuid NOT NULL REFERENCES users,
    role           text NOT NULL CHECK (role IN ('admin', 'member', 'approver', 'viewer')),
    PRIMARY KEY (environment_id, user_id)
);

CREATE TABLE invitations (
    user_id        uuid PRIMARY KEY REFERENCES users,
    environment_id uuid NOT NULL REFERENCES environments,
    token_hash     bytea NOT NULL UNIQUE,
    expires_at     timestamptz NOT NULL
);

CREATE TABLE api_keys (
    environment_id uuid NOT NULL REFERENCES environments,
    id             uuid NOT NULL DEFAULT gen_random_uuid(),
    name           text NOT NULL,
    scopes         text[] NOT NULL,
    owner_id       uuid REFERENCES users,
    expires_at     timestamptz,
    revoked_at     timestamptz,
    created_at     timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (environment_id, id)
);

-- A key has several tokens only while a rotation overlaps.
CREATE TABLE api_key_tokens (
    hash           bytea PRIMARY KEY,
    environment_id uuid NOT NULL,
    key_id         uuid NOT NULL,
    retires_at     timestamptz,
    FOREIGN KEY (environment_id, key_id) REFERENCES api_keys
);
CREATE INDEX api_key_tokens_by_key ON api_key_tokens (key_id);

-- The fingerprint of the root key that this database's secrets are sealed under.
CREATE TABLE root_key (
    only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    fingerprint bytea NOT NULL
);

CREATE TABLE secrets (
    environment_id     uuid NOT NULL REFERENCES environments,
    name               text NOT NULL,
    id                 text COLLATE "C" NOT NULL,
    description        text,
    allowed_hosts      text[] NOT NULL CHECK (cardinality(allowed_hosts) > 0),
    allowed_placements text[] NOT NULL CHECK (cardinality(allowed_placements) > 0),
    ciphertext         bytea NOT NULL,
    last_used_at       timestamptz,
    created_at         timestamptz NOT NULL DEFAULT now(),
    updated_at         timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (environment_id, name)
);

CREATE TABLE actions (
    environment_id uuid NOT NULL REFERENCES environments,
    id             text COLLATE "C" NOT NULL,
    name           text NOT NULL,
    description    text,
    enabled        boolean NOT NULL,
    version_id     text COLLATE "C" NOT NULL,
    deleted_at     timestamptz,
    created_at     timestamptz NOT NULL,
    updated_at     timestamptz NOT NULL,
    PRIMARY KEY (environment_id, id)
);
CREATE UNIQUE INDEX actions_by_name ON actions (environment_id, name) WHERE deleted_at IS NULL;

CREATE TABLE action_versions (
    environment_id    uuid NOT NULL,
    id                text COLLATE "C" NOT NULL,
    action_id         text COLLATE "C" NOT NULL,
    number            integer NOT NULL CHECK (number > 0),
    requires_approval boolean NOT NULL,
    approval_seconds  integer NOT NULL CHECK (approval_seconds > 0),
    adapter           text NOT NULL,
    config            json NOT NULL,
    secret_name       text NOT NULL,
    created_at        timestamptz NOT NULL,
    PRIMARY KEY (environment_id, id),
    UNIQUE (environment_id, action_id, number),
    FOREIGN KEY (environment_id, action_id) REFERENCES actions
);

CREATE TABLE limits (
    environment_id  uuid NOT NULL REFERENCES environments,
    id              text COLLATE "C" NOT NULL,
    name            text NOT NULL,
    dimension       text NOT NULL,
    currency        text,
    amount          bigint NOT NULL CHECK (amount >= 0),
    period          text NOT NULL CHECK (period IN ('hour', 'day', 'week', 'month', 'total')),
    timezone        text NOT NULL,
    per             text CHECK (per IN ('recipient', 'resource')),
    action_name     text,
    resource_prefix text,
    archived        boolean NOT NULL DEFAULT false,
    created_at      timestamptz NOT NULL DEFAULT now(),
    updated_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (environment_id, id)
);

-- The tables below are written by every send. They have no foreign keys, whose
-- checks run row by row; the rows that they refer to are never deleted.

CREATE TABLE limit_counters (
    environment_id uuid NOT NULL,
    limit_id       text COLLATE "C" NOT NULL,
    period         text COLLATE "C" NOT NULL,
    subject        text COLLATE "C" NOT NULL, -- a recipient or resource; '' without "per"
    consumed       bigint NOT NULL CHECK (consumed >= 0),
    in_flight      bigint NOT NULL CHECK (in_flight >= 0),
    in_doubt       bigint NOT NULL CHECK (in_doubt >= 0),
    PRIMARY KEY (environment_id, limit_id, period, subject)
);

CREATE TABLE invocations (
    environment_id     uuid NOT NULL,
    id                 text COLLATE "C" NOT NULL,

    -- What was asked.
    operation_key      text COLLATE "C" NOT NULL,
    action_id          text COLLATE "C" NOT NULL,
    action_name        text NOT NULL,
    action_version_id  text NOT NULL,
    adapter            text NOT NULL,
    requested_by       uuid NOT NULL,
    request            json,
    request_digest     bytea NOT NULL,
    salt               bytea NOT NULL,
    target             json NOT NULL,
    impact             json NOT NULL,
    context            json,
    approval_id        text,
    created_at         timestamptz NOT NULL,

    -- How far it has come.
    state              text COLLATE "C" NOT NULL CHECK (state IN ('awaiting_approval', 'queued', 'sending',
                           'acknowledged', 'confirmed', 'unknown', 'failed', 'refused', 'denied', 'expired')),
    reason             text NOT NULL,
    explanation        text NOT NULL,
    decision           json,
    attempts           json,
    holds              json,
    replica_id         uuid CHECK ((replica_id IS NOT NULL) = (state = 'sending')),
    response_status    integer,
    response_body      text,
    provider_reference text,
    lookups            integer NOT NULL,
    due_at             timestamptz, -- when background work should next look at it
    give_up_at         timestamptz, -- when it stops waiting for the provider
    completed_at       timestamptz,
    updated_at         timestamptz NOT NULL,

    PRIMARY KEY (environment_id, id),
    UNIQUE (environment_id, operation_key)
);
CREATE INDEX invocations_by_tally ON invocations (action_id, state, id);
CREATE INDEX invocations_under_way ON invocations (state, environment_id) WHERE state IN ('queued', 'sending');
CREATE INDEX invocations_due ON invocations (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE evidence (
    environment_id  uuid NOT NULL,
    invocation_id   text COLLATE "C" NOT NULL,
    id              uuid NOT NULL,
    source          text NOT NULL,
    implied_outcome text NOT NULL,
    provider_id     text NOT NULL,
    summary         text NOT NULL,
    details         json NOT NULL,
    observed_at     timestamptz NOT NULL,
    recorded_at     timestamptz NOT NULL,
    PRIMARY KEY (environment_id, invocation_id, id)
);

CREATE TABLE approvals (
    environment_id uuid NOT NULL,
    id             text COLLATE "C" NOT NULL,
    invocation_id  text NOT NULL,
    title          text NOT NULL,
    description    text,
    payload        json NOT NULL,
    context        json,
    request_digest bytea NOT NULL,
    asker_key_id   uuid NOT NULL,
    asker_user_id  uuid,
    status         text COLLATE "C" NOT NULL CHECK (status IN ('pending', 'approved', 'denied', 'expired')),
    votes          json NOT NULL,
    decided_at     timestamptz CHECK ((decided_at IS NULL) = (status = 'pending')),
    expires_at     timestamptz NOT NULL,
    created_at     timestamptz NOT NULL,
    PRIMARY KEY (environment_id, id)
);
CREATE INDEX approvals_by_tally ON approvals (asker_key_id, status, id);

-- Postgres's default compression nearly doubles the time of a large send.
-- +goose StatementBegin
DO $$
BEGIN
    ALTER TABLE invocations ALTER request SET COMPRESSION lz4;
    ALTER TABLE approvals ALTER payload SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL; -- a server built without it
END $$;
-- +goose StatementEnd

-- Invocations by action and state, and approvals by asking key and status.
CREATE TABLE tallies (
    environment_id uuid NOT NULL,
    list           text COLLATE "C" NOT NULL,
    owner          text COLLATE "C" NOT NULL,
    state          text COLLATE "C" NOT NULL,
    count          bigint NOT NULL,
    PRIMARY KEY (environment_id, list, owner, state)
);

CREATE TABLE idempotency_keys (
    environment_id uuid NOT NULL,
    key            text COLLATE "C" NOT NULL,
    fingerprint    bytea NOT NULL,
    result         text NOT NULL,
    expires_at     timestamptz,
    PRIMARY KEY (environment_id, key)
);
CREATE INDEX idempotency_keys_expiring ON idempotency_keys (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE journal (
    environment_id uuid NOT NULL,
    position       bigint NOT NULL CHECK (position > 0),
    at             timestamptz NOT NULL,
    type           text NOT NULL,
    actor_type     text NOT NULL,
    actor_id       text NOT NULL,
    subject        text NOT NULL,
    data           json NOT NULL,
    PRIMARY KEY (environment_id, position)
);

-- +goose StatementBegin
CREATE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;
-- +goose StatementEnd
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON journal EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON evidence EXECUTE FUNCTION refuse_rewrite();

CREATE TABLE replicas (
    id      uuid PRIMARY KEY,
    seen_at timestamptz NOT NULL
);
