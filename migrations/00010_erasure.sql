-- +goose Up

ALTER TABLE invocations ADD erased_at timestamptz;

-- Evidence may lose its words, and change in no other way.
DROP TRIGGER append_only ON evidence;
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON evidence EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER only_erased BEFORE UPDATE ON evidence FOR EACH ROW WHEN (
    NEW.summary <> '[erased]' OR NEW.details::text <> '{}' OR NEW.provider_id NOT IN (OLD.provider_id, '') OR
    (NEW.environment_id, NEW.invocation_id, NEW.id, NEW.source, NEW.implied_outcome, NEW.observed_at, NEW.recorded_at, NEW.actor_type, NEW.actor_id) <>
    (OLD.environment_id, OLD.invocation_id, OLD.id, OLD.source, OLD.implied_outcome, OLD.observed_at, OLD.recorded_at, OLD.actor_type, OLD.actor_id)
) EXECUTE FUNCTION refuse_rewrite();

-- Only erasure writes the tables below, so they cost a send nothing.

-- When a replica may next take up an environment.
CREATE TABLE erasure_sweeps (
    environment_id uuid PRIMARY KEY,
    due_at         timestamptz NOT NULL
);

-- How far each table has been walked, in the order of its ids.
CREATE TABLE erasure_cursors (
    environment_id uuid NOT NULL,
    kind           text NOT NULL,
    through        text COLLATE "C" NOT NULL,
    PRIMARY KEY (environment_id, kind)
);

-- Rows behind a cursor that could not be erased yet.
CREATE TABLE erasure_waits (
    environment_id uuid NOT NULL,
    kind           text NOT NULL,
    due_at         timestamptz NOT NULL,
    id             text COLLATE "C" NOT NULL,
    PRIMARY KEY (environment_id, kind, due_at, id)
);
