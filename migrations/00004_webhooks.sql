-- +goose Up

-- The journal is listed and counted by type, but for an invocation's many small steps.
CREATE INDEX journal_by_tally ON journal (environment_id, type COLLATE "C", position) WHERE type NOT LIKE 'invocation.%';
INSERT INTO tallies (environment_id, list, owner, state, count)
SELECT environment_id, 'journal', '', type, count(*) FROM journal WHERE type NOT LIKE 'invocation.%' GROUP BY environment_id, type;

CREATE TABLE subscriptions (
    environment_id uuid NOT NULL REFERENCES environments,
    id             text COLLATE "C" NOT NULL,
    url            text NOT NULL,
    event_types    text[] NOT NULL CHECK (cardinality(event_types) > 0),
    headers        json NOT NULL,
    enabled        boolean NOT NULL,
    ciphertext     bytea NOT NULL,  -- the signing secret
    position       bigint NOT NULL, -- the last journal entry that was considered for it
    deleted_at     timestamptz CHECK (deleted_at IS NULL OR NOT enabled),
    created_at     timestamptz NOT NULL,
    updated_at     timestamptz NOT NULL,
    PRIMARY KEY (environment_id, id)
);
CREATE INDEX subscriptions_enabled ON subscriptions (environment_id) WHERE enabled;

-- One event on its way to one subscription.
CREATE TABLE messages (
    environment_id  uuid NOT NULL,
    id              text COLLATE "C" NOT NULL, -- begins with its position
    subscription_id text COLLATE "C" NOT NULL,
    position        bigint NOT NULL,
    status          text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'delivered', 'failed')),
    dead            boolean NOT NULL DEFAULT false CHECK (NOT dead OR status = 'failed'), -- listed as a dead letter
    attempts        integer NOT NULL DEFAULT 0,
    response_status integer,
    response_body   text,
    error           text,
    due_at          timestamptz DEFAULT now(),
    give_up_at      timestamptz NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    updated_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (environment_id, id)
);
CREATE INDEX messages_due ON messages (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX messages_dead ON messages (environment_id, updated_at, id) WHERE dead;
