-- +goose Up

-- The fingerprint is of the key that seals from now on. These are of earlier ones, while a rotation is unfinished.
ALTER TABLE root_key ADD retiring bytea[] NOT NULL DEFAULT '{}';

-- The fingerprints of the keys that it holds.
ALTER TABLE replicas ADD root_keys bytea[];

-- What stands for the value in stored attempts, if that was made under an earlier root key.
ALTER TABLE secrets ADD mark text;

-- Stops a replica that was cut off during a rotation from taking every secret for broken.
-- +goose StatementBegin
CREATE FUNCTION root_key_lacking() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the root key has been rotated, and this replica lacks the new one' USING ERRCODE = 'operator_intervention';
END $$;
-- +goose StatementEnd
