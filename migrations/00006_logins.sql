-- +goose Up

-- Who issued the link that sets, or set, the password; NULL for the command line.
ALTER TABLE users ADD invited_by uuid REFERENCES users;
CREATE INDEX users_by_email ON users (email);
CREATE INDEX members_by_user ON members (user_id);

-- One browser's token. It has a row for each workspace in which its password was right.
CREATE TABLE logins (
    token_hash bytea NOT NULL,
    user_id    uuid NOT NULL REFERENCES users,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (token_hash, user_id)
);
CREATE INDEX logins_by_user ON logins (user_id);

CREATE TABLE sign_in_attempts (
    email_hash bytea PRIMARY KEY,
    count      integer NOT NULL,
    expires_at timestamptz NOT NULL
);
