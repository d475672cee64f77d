-- +goose Up

-- Undoes a transaction whose writes were sent without waiting for its reads, if those are not as it guessed.
-- +goose StatementBegin
CREATE FUNCTION wrong_guess() RETURNS timestamptz LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'anlyond guessed wrong, and will read first and repeat this: no harm is done' USING ERRCODE = 'serialization_failure';
END $$;
-- +goose StatementEnd
