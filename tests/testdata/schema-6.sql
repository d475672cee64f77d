-- A database as the release with migrations 1 to 6 left it. Never regenerate it. Its keys are in schema-6.json, and open nothing else.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);
CREATE FUNCTION public.refuse_rewrite() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;
CREATE FUNCTION public.river_job_state_in_bitmask(bitmask bit, state public.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.action_versions (
    environment_id uuid NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    action_id text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    requires_approval boolean NOT NULL,
    approval_seconds integer NOT NULL,
    adapter text NOT NULL,
    config json NOT NULL,
    secret_name text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    hold_seconds integer DEFAULT 0 NOT NULL,
    CONSTRAINT action_versions_approval_seconds_check CHECK ((approval_seconds > 0)),
    CONSTRAINT action_versions_hold_seconds_check CHECK ((hold_seconds >= 0)),
    CONSTRAINT action_versions_number_check CHECK ((number > 0))
);
CREATE TABLE public.actions (
    environment_id uuid NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    description text,
    enabled boolean NOT NULL,
    version_id text NOT NULL COLLATE pg_catalog."C",
    deleted_at timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL
);
CREATE TABLE public.api_key_tokens (
    hash bytea NOT NULL,
    environment_id uuid NOT NULL,
    key_id uuid NOT NULL,
    retires_at timestamp with time zone
);
CREATE TABLE public.api_keys (
    environment_id uuid NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    scopes text[] NOT NULL,
    owner_id uuid,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.approvals (
    environment_id uuid NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    invocation_id text NOT NULL,
    title text NOT NULL,
    description text,
    payload json NOT NULL,
    context json,
    request_digest bytea NOT NULL,
    asker_key_id uuid NOT NULL,
    asker_user_id uuid,
    status text NOT NULL COLLATE pg_catalog."C",
    votes json NOT NULL,
    decided_at timestamp with time zone,
    expires_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone NOT NULL,
    quorum json DEFAULT '[{"count":1}]'::json NOT NULL,
    policy json,
    edit json,
    CONSTRAINT approvals_check CHECK (((decided_at IS NULL) = (status = 'pending'::text))),
    CONSTRAINT approvals_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'approved'::text, 'denied'::text, 'expired'::text, 'auto_approved'::text, 'auto_denied'::text])))
);
ALTER TABLE ONLY public.approvals ALTER COLUMN payload SET COMPRESSION lz4;
CREATE TABLE public.environments (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    workspace_id uuid NOT NULL,
    slug text NOT NULL,
    kind text NOT NULL,
    revision uuid DEFAULT gen_random_uuid() NOT NULL,
    halted_at timestamp with time zone,
    halted_reason text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT environments_kind_check CHECK ((kind = ANY (ARRAY['development'::text, 'staging'::text, 'production'::text])))
);
CREATE TABLE public.evidence (
    environment_id uuid NOT NULL,
    invocation_id text NOT NULL COLLATE pg_catalog."C",
    id uuid NOT NULL,
    source text NOT NULL,
    implied_outcome text NOT NULL,
    provider_id text NOT NULL,
    summary text NOT NULL,
    details json NOT NULL,
    observed_at timestamp with time zone NOT NULL,
    recorded_at timestamp with time zone NOT NULL,
    actor_type text DEFAULT 'system'::text NOT NULL,
    actor_id text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.goose_db_version (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.goose_db_version ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.goose_db_version_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.idempotency_keys (
    environment_id uuid NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    fingerprint bytea NOT NULL,
    result text NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE public.invitations (
    user_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    token_hash bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.invocations (
    environment_id uuid NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    operation_key text NOT NULL COLLATE pg_catalog."C",
    action_id text NOT NULL COLLATE pg_catalog."C",
    action_name text NOT NULL,
    action_version_id text NOT NULL,
    adapter text NOT NULL,
    requested_by uuid NOT NULL,
    request json,
    request_digest bytea NOT NULL,
    salt bytea NOT NULL,
    target json NOT NULL,
    impact json NOT NULL,
    context json,
    approval_id text,
    created_at timestamp with time zone NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL,
    explanation text NOT NULL,
    decision json,
    attempts json,
    holds json,
    replica_id uuid,
    response_status integer,
    response_body text,
    provider_reference text,
    lookups integer NOT NULL,
    due_at timestamp with time zone,
    give_up_at timestamp with time zone,
    completed_at timestamp with time zone,
    updated_at timestamp with time zone NOT NULL,
    recovery json DEFAULT '{}'::json NOT NULL,
    lineage json DEFAULT '{}'::json NOT NULL,
    superseded boolean DEFAULT false NOT NULL,
    delivery text DEFAULT ''::text NOT NULL,
    edit json,
    CONSTRAINT invocations_check CHECK (((replica_id IS NOT NULL) = (state = 'sending'::text))),
    CONSTRAINT invocations_state_check CHECK ((state = ANY (ARRAY['awaiting_approval'::text, 'queued'::text, 'sending'::text, 'acknowledged'::text, 'confirmed'::text, 'unknown'::text, 'failed'::text, 'refused'::text, 'denied'::text, 'expired'::text])))
);
ALTER TABLE ONLY public.invocations ALTER COLUMN request SET COMPRESSION lz4;
CREATE TABLE public.journal (
    environment_id uuid NOT NULL,
    "position" bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    type text NOT NULL,
    actor_type text NOT NULL,
    actor_id text NOT NULL,
    subject text NOT NULL,
    data json NOT NULL,
    CONSTRAINT journal_position_check CHECK (("position" > 0))
);
CREATE TABLE public.limit_counters (
    environment_id uuid NOT NULL,
    limit_id text NOT NULL COLLATE pg_catalog."C",
    period text NOT NULL COLLATE pg_catalog."C",
    subject text NOT NULL COLLATE pg_catalog."C",
    consumed bigint NOT NULL,
    in_flight bigint NOT NULL,
    in_doubt bigint NOT NULL,
    warned boolean DEFAULT false NOT NULL,
    CONSTRAINT limit_counters_consumed_check CHECK ((consumed >= 0)),
    CONSTRAINT limit_counters_in_doubt_check CHECK ((in_doubt >= 0)),
    CONSTRAINT limit_counters_in_flight_check CHECK ((in_flight >= 0))
);
CREATE TABLE public.limits (
    environment_id uuid NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    dimension text NOT NULL,
    currency text,
    amount bigint NOT NULL,
    period text NOT NULL,
    timezone text NOT NULL,
    per text,
    action_name text,
    resource_prefix text,
    archived boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT limits_amount_check CHECK ((amount >= 0)),
    CONSTRAINT limits_per_check CHECK ((per = ANY (ARRAY['recipient'::text, 'resource'::text]))),
    CONSTRAINT limits_period_check CHECK ((period = ANY (ARRAY['hour'::text, 'day'::text, 'week'::text, 'month'::text, 'total'::text])))
);
CREATE TABLE public.logins (
    token_hash bytea NOT NULL,
    user_id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.members (
    environment_id uuid NOT NULL,
    user_id uuid NOT NULL,
    role text NOT NULL,
    CONSTRAINT members_role_check CHECK ((role = ANY (ARRAY['admin'::text, 'member'::text, 'approver'::text, 'viewer'::text])))
);
CREATE TABLE public.messages (
    environment_id uuid NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    subscription_id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    dead boolean DEFAULT false NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    response_status integer,
    response_body text,
    error text,
    due_at timestamp with time zone DEFAULT now(),
    give_up_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT messages_check CHECK (((NOT dead) OR (status = 'failed'::text))),
    CONSTRAINT messages_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'delivered'::text, 'failed'::text])))
);
CREATE TABLE public.paces (
    environment_id uuid NOT NULL,
    secret_name text NOT NULL COLLATE pg_catalog."C",
    pace json NOT NULL
);
CREATE TABLE public.policies (
    environment_id uuid NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    deleted boolean NOT NULL
);
CREATE TABLE public.policy_versions (
    environment_id uuid NOT NULL,
    policy_id text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    operation text NOT NULL,
    policy json NOT NULL,
    actor_type text NOT NULL,
    actor_id text NOT NULL,
    change_note text,
    CONSTRAINT policy_versions_operation_check CHECK ((operation = ANY (ARRAY['created'::text, 'updated'::text, 'deleted'::text]))),
    CONSTRAINT policy_versions_version_check CHECK ((version > 0))
);
CREATE TABLE public.replicas (
    id uuid NOT NULL,
    seen_at timestamp with time zone NOT NULL
);
CREATE TABLE public.river_job (
    id bigint NOT NULL,
    state public.river_job_state DEFAULT 'available'::public.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);
CREATE SEQUENCE public.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_job_id_seq OWNED BY public.river_job.id;
CREATE UNLOGGED TABLE public.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);
CREATE TABLE public.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);
CREATE TABLE public.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);
CREATE SEQUENCE public.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_notification_id_seq OWNED BY public.river_notification.id;
CREATE TABLE public.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);
CREATE TABLE public.root_key (
    only_row boolean DEFAULT true NOT NULL,
    fingerprint bytea NOT NULL,
    CONSTRAINT root_key_only_row_check CHECK (only_row)
);
CREATE TABLE public.secrets (
    environment_id uuid NOT NULL,
    name text NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    description text,
    allowed_hosts text[] NOT NULL,
    allowed_placements text[] NOT NULL,
    ciphertext bytea NOT NULL,
    last_used_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT secrets_allowed_hosts_check CHECK ((cardinality(allowed_hosts) > 0)),
    CONSTRAINT secrets_allowed_placements_check CHECK ((cardinality(allowed_placements) > 0))
);
CREATE TABLE public.sign_in_attempts (
    email_hash bytea NOT NULL,
    count integer NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.subscriptions (
    environment_id uuid NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL,
    event_types text[] NOT NULL,
    headers json NOT NULL,
    enabled boolean NOT NULL,
    ciphertext bytea NOT NULL,
    "position" bigint NOT NULL,
    deleted_at timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    CONSTRAINT subscriptions_check CHECK (((deleted_at IS NULL) OR (NOT enabled))),
    CONSTRAINT subscriptions_event_types_check CHECK ((cardinality(event_types) > 0))
);
CREATE TABLE public.tallies (
    environment_id uuid NOT NULL,
    list text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    count bigint NOT NULL
);
CREATE TABLE public.users (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    workspace_id uuid NOT NULL,
    email text NOT NULL,
    password_hash text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    invited_by uuid,
    CONSTRAINT users_email_check CHECK ((email = lower(email)))
);
CREATE TABLE public.workspaces (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    slug text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE ONLY public.river_job ALTER COLUMN id SET DEFAULT nextval('public.river_job_id_seq'::regclass);
ALTER TABLE ONLY public.river_notification ALTER COLUMN id SET DEFAULT nextval('public.river_notification_id_seq'::regclass);
COPY public.action_versions (environment_id, id, action_id, number, requires_approval, approval_seconds, adapter, config, secret_name, created_at, hold_seconds) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	acv_5O3-9zRcr8Px5nER6s8iF	act_5O3-9zRU0Vl-8f08QS91H	1	t	86400	resend.email_send	{"domain":"mail.example.com","fromAddresses":["support@mail.example.com"]}	RESEND_KEY	2027-01-04 15:21:25.352346+00	0
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	acv_5O3-9zSE6Q7Mky_-31hXX	act_5O3-9zS8og5AKzVEnDunJ	1	f	86400	resend.email_send	{"domain":"mail.example.com","fromAddresses":["support@mail.example.com"]}	RESEND_KEY	2027-01-04 15:21:25.355069+00	0
\.
COPY public.actions (environment_id, id, name, description, enabled, version_id, deleted_at, created_at, updated_at) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	act_5O3-9zRU0Vl-8f08QS91H	gated	\N	t	acv_5O3-9zRcr8Px5nER6s8iF	\N	2027-01-04 15:21:25.352346+00	2027-01-04 15:21:25.352346+00
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	act_5O3-9zS8og5AKzVEnDunJ	open	\N	t	acv_5O3-9zSE6Q7Mky_-31hXX	\N	2027-01-04 15:21:25.355069+00	2027-01-04 15:21:25.355069+00
\.
COPY public.api_key_tokens (hash, environment_id, key_id, retires_at) FROM stdin;
\\x110ddcee5bd1e43328f40f6f3048f1a126d6a29c0f17d422332469beaca58c9e	3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	396e477b-01d1-4805-a645-81eff20ede1a	\N
\\x2eeccb623770474ebfb1cd465f20be00fed05cccbf92df06d3b3543cad749fa1	3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	6d996c3f-bb56-4870-bfde-da433f2b90de	\N
\\x93f64d2e6c6b25adbff96dc12449e135ee7b057b66961cf52646426cd492da7c	3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	26eb1bc9-4363-4000-9b4c-14b353d3567a	\N
\\xfca122c338babd2669324b2f0ab24904d02c23ddbbed71409bf9554e8680a1e1	3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	d4bdfdbe-6f1a-439b-8ce9-9f6cbb617ff7	\N
\\x18d7115635d758b770ca3a796993ec0fade70a5dd7b3c4692f238fe6743702ae	3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	6ef1ed3c-c4cf-49fd-83e2-80e92d7e9c8e	\N
\.
COPY public.api_keys (environment_id, id, name, scopes, owner_id, expires_at, revoked_at, created_at) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	396e477b-01d1-4805-a645-81eff20ede1a	key-PRWUED62CKE4ZOMMSHEPAZ4KCZ	{actions:invoke,actions:read,approvals:read,approvals:write}	\N	\N	\N	2027-01-04 15:21:25.29053+00
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	6d996c3f-bb56-4870-bfde-da433f2b90de	key-OPSLHY57H3VVQ7BVBUFK46KZZT	{actions:read,approvals:decide,approvals:read,events:read,impact-limits:read,policies:read}	\N	\N	\N	2027-01-04 15:21:25.317565+00
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	26eb1bc9-4363-4000-9b4c-14b353d3567a	key-SHCYVS5XDTS56L4QNTBCJKD6T4	{actions:govern,actions:read,actions:resolve,actions:write,approvals:read,approvals:write,audit:read,dlq:read,dlq:write,environments:halt,events:read,events:write,impact-limits:read,impact-limits:write,policies:read,policies:write,secrets:read,secrets:write}	\N	\N	\N	2027-01-04 15:21:25.341946+00
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	d4bdfdbe-6f1a-439b-8ce9-9f6cbb617ff7	key-K7F6RJ326ZEYSHMSFLIHXWSWWA	{actions:read,approvals:decide,approvals:read,events:read,impact-limits:read,policies:read}	24b7b000-e21b-47a3-96cc-f61441ecd4b0	\N	\N	2027-01-04 15:21:25.409431+00
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	6ef1ed3c-c4cf-49fd-83e2-80e92d7e9c8e	key-UBHYYFRJRPIUNSIB5N3A44QTIF	{actions:read,approvals:decide,approvals:read,events:read,impact-limits:read,policies:read}	4fa0f72b-405a-4052-ba3e-4fc1971358cd	\N	\N	2027-01-04 15:21:25.461902+00
\.
COPY public.approvals (environment_id, id, invocation_id, title, description, payload, context, request_digest, asker_key_id, asker_user_id, status, votes, decided_at, expires_at, created_at, quorum, policy, edit) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	apr_5O3-A-AUQa5HnJVt4Db6D	inv_5O3-A-ATr_0zyzcjhmiDl	Run action "open"	\N	{"invocationId":"inv_5O3-A-ATr_0zyzcjhmiDl","effectId":"eff_5O3-A-ATr_0zyzcjhmiDl","environmentId":"3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a","actionId":"act_5O3-9zS8og5AKzVEnDunJ","actionName":"open","method":"POST","urlTemplate":"https://api.resend.com/","previewId":null,"bindingDigest":"67f4e4a08fd2c5b7331e4b12486d3b17c7923f0dd9551ceb4ac434fa7ac2577b","input":{"from":"Support <support@mail.example.com>","to":["ann@example.com"],"subject":"Quorum","text":"Hello"}}	\N	\\xd13788c058094c0f6b8ae8bd38ce58c2fa6c219218aecc8ec028e588782707b4	396e477b-01d1-4805-a645-81eff20ede1a	\N	pending	[{"approve":true,"by":{"type":"api_key","id":"d4bdfdbe-6f1a-439b-8ce9-9f6cbb617ff7"},"person":"ann@example.com","at":"2027-01-04T15:21:25.547635Z"}]	\N	2027-01-05 15:21:25.544621+00	2027-01-04 15:21:25.544621+00	[{"count":2}]	{"id":"apol_5O3-9zT6vKX5_rLxcP7PE","name":"N5QVOS5TINA3LFYTN5VVTZGKIT","version":1,"explanation":"The policy \\"N5QVOS5TINA3LFYTN5VVTZGKIT\\" asks for 2 approvers, because its condition holds: input.subject == \\"Quorum\\"."}	{"from":{"from":"Support <support@mail.example.com>","to":["ann@example.com"],"subject":"Quorum","text":"Hello"},"to":{"from":"Support <support@mail.example.com>","to":["ann@example.com"],"subject":"Quorum","text":"Edited"},"fromDigest":"rEQSfP1Ru2zIEUM3NjYg/RMNCM7G9V+p/cyt/smtx9g=","bindingDigest":"491efdb78c1ebddc16868ef742c19d47aedda9b28e77ec913368f4aebaa5ecaf","summary":"text from \\"Hello\\" to \\"Edited\\"","by":{"type":"api_key","id":"d4bdfdbe-6f1a-439b-8ce9-9f6cbb617ff7"},"at":"2027-01-04T15:21:25.547635Z"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	apr_5O3-A-BeuhM6tbQxPKC7P	inv_5O3-A-BempMI5kmLWro43	Run action "gated"	\N	{"invocationId":"inv_5O3-A-BempMI5kmLWro43","effectId":"eff_5O3-A-BempMI5kmLWro43","environmentId":"3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a","actionId":"act_5O3-9zRU0Vl-8f08QS91H","actionName":"gated","method":"POST","urlTemplate":"https://api.resend.com/","previewId":null,"bindingDigest":"684d9142f5979f7f18a54c6c6af376a680580bdd00b95db6fdff42d008a2b8cc","input":{"from":"Support <support@mail.example.com>","to":["ann@example.com"],"subject":"Your ticket","text":"Hello"}}	\N	\\xa8970f1fa12c28ffce3930437f1a2fd06908c9527d85408058a8f77f956c7dc3	396e477b-01d1-4805-a645-81eff20ede1a	\N	pending	[]	\N	2027-01-05 15:21:25.549681+00	2027-01-04 15:21:25.549681+00	[{"count":1}]	\N	\N
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	apr_5O3-A-ByivfIDuH1Io2P6		Free	\N	{}	\N	\\x57d14dae4c5b23960b87e7bfa28816dc71c01294dbe72be487888de475ca234b	396e477b-01d1-4805-a645-81eff20ede1a	\N	pending	[]	\N	2027-01-05 15:21:25.550972+00	2027-01-04 15:21:25.550972+00	[{"count":1}]	\N	\N
\.
COPY public.environments (id, workspace_id, slug, kind, revision, halted_at, halted_reason, created_at, updated_at) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	340b7bf2-2a06-4b3a-a098-2a20e6839d3f	production	production	e4ebddcd-bbf1-48db-9af0-91115496bb92	\N	\N	2027-01-04 15:21:25.240105+00	2027-01-04 15:21:25.240105+00
\.
COPY public.evidence (environment_id, invocation_id, id, source, implied_outcome, provider_id, summary, details, observed_at, recorded_at, actor_type, actor_id) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	inv_5O3-A-98M8WjSE_KnSMFV	01a2e14a-7f26-7ade-9a14-734aa94d5117	provider_response	succeeded	5a760ed3-397c-4b3a-959f-001b4900620e	Resend accepted the email	{"status":200}	2027-01-04 15:21:25.541884+00	2027-01-04 15:21:25.542371+00	system	
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	inv_5O3-A-98M8WjSE_KnSMFV	01a2e14a-7f26-7ae3-a6b5-e8b468a0c468	provider_lookup	succeeded	5a760ed3-397c-4b3a-959f-001b4900620e	Resend's record agrees with what was sent	{"verdict":"agrees","providerStatus":"delivered"}	2027-01-04 15:21:25.542371+00	2027-01-04 15:21:25.542371+00	system	
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	inv_5O3-A-CJJegQyr-nATqe_	01a2e14a-7f31-7738-8f32-26a32e041dcf	provider_response	unknown		Resend answered 503	{"status":503}	2027-01-04 15:21:25.553214+00	2027-01-04 15:21:25.553337+00	system	
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	inv_5O3-A-CsWjPSmV_FJM44g	01a2e14a-7f33-7b53-837b-a779db86fd1a	provider_response	unknown		Resend answered 503	{"status":503}	2027-01-04 15:21:25.555478+00	2027-01-04 15:21:25.555602+00	system	
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	inv_5O3-A-CsWjPSmV_FJM44g	01a2e14a-7f35-735a-80a7-07b0e916af07	manual_resolution	failed		Checked the provider's dashboard.	{"externalReference":"TICKET-7"}	2027-01-04 15:21:25.557029+00	2027-01-04 15:21:25.557029+00	api_key	26eb1bc9-4363-4000-9b4c-14b353d3567a
\.
COPY public.goose_db_version (id, version_id, is_applied, tstamp) FROM stdin;
1	0	t	2027-01-04 15:21:25.087996
2	1	t	2027-01-04 15:21:25.091242
3	2	t	2027-01-04 15:21:25.158854
4	3	t	2027-01-04 15:21:25.159102
5	4	t	2027-01-04 15:21:25.16476
6	5	t	2027-01-04 15:21:25.170612
7	6	t	2027-01-04 15:21:25.176156
\.
COPY public.idempotency_keys (environment_id, key, fingerprint, result, expires_at) FROM stdin;
\.
COPY public.invitations (user_id, environment_id, token_hash, expires_at) FROM stdin;
24b7b000-e21b-47a3-96cc-f61441ecd4b0	3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	\\xa4b7cd2b25be11629977b4c2bedbce4e843dab7f04805271c11c83ff947a572a	2027-01-11 15:21:25.382793+00
4fa0f72b-405a-4052-ba3e-4fc1971358cd	3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	\\x233109633b3027b91c39ad21a55f965bcd4225626d813bf63403298a78454bfc	2027-01-11 15:21:25.434281+00
\.
COPY public.invocations (environment_id, id, operation_key, action_id, action_name, action_version_id, adapter, requested_by, request, request_digest, salt, target, impact, context, approval_id, created_at, state, reason, explanation, decision, attempts, holds, replica_id, response_status, response_body, provider_reference, lookups, due_at, give_up_at, completed_at, updated_at, recovery, lineage, superseded, delivery, edit) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	inv_5O3-A-98M8WjSE_KnSMFV	confirmed	act_5O3-9zS8og5AKzVEnDunJ	open	acv_5O3-9zSE6Q7Mky_-31hXX	resend.email_send	396e477b-01d1-4805-a645-81eff20ede1a	{"from":"Support <support@mail.example.com>","to":["ann@example.com"],"subject":"Your ticket","text":"Hello"}	\\xa8970f1fa12c28ffce3930437f1a2fd06908c9527d85408058a8f77f956c7dc3	\\x4a4352344651364850544c5a35594635434b5146505a34345136	{"account":"mail.example.com","type":"resend.email","id":"support@mail.example.com","key":"resend:mail.example.com:from/support@mail.example.com","title":"Your ticket","audience":"ann@example.com"}	[{"dimension":"emails","amount":1}]	\N	\N	2027-01-04 15:21:25.536607+00	confirmed			\N	[{"id":"5O3-A-98ZTUmGvCxleBc5","version":"acv_5O3-9zSE6Q7Mky_-31hXX","credential":"6Aqba5vnUu03ZkRi","startedAt":"2027-01-04T15:21:25.536607Z","finishedAt":"2027-01-04T15:21:25.542371Z","outcome":"accepted"}]	[{"limit":"lim_5O3-9zSW8mpP4D6LeX1mk","period":"total","amount":1}]	\N	200	{"id":"5a760ed3-397c-4b3a-959f-001b4900620e"}	5a760ed3-397c-4b3a-959f-001b4900620e	1	\N	\N	2027-01-04 15:21:25.542371+00	2027-01-04 15:21:25.542371+00	{"revision":6}	{}	f	delivered	\N
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	inv_5O3-A-ATr_0zyzcjhmiDl	edited	act_5O3-9zS8og5AKzVEnDunJ	open	acv_5O3-9zSE6Q7Mky_-31hXX	resend.email_send	396e477b-01d1-4805-a645-81eff20ede1a	{"from":"Support <support@mail.example.com>","to":["ann@example.com"],"subject":"Quorum","text":"Edited"}	\\xd13788c058094c0f6b8ae8bd38ce58c2fa6c219218aecc8ec028e588782707b4	\\x41573232445344575a5a59504550334e35414755434b3552424d	{"account":"mail.example.com","type":"resend.email","id":"support@mail.example.com","key":"resend:mail.example.com:from/support@mail.example.com","title":"Quorum","audience":"ann@example.com"}	[{"dimension":"emails","amount":1}]	\N	apr_5O3-A-AUQa5HnJVt4Db6D	2027-01-04 15:21:25.544621+00	awaiting_approval			\N	\N	\N	\N	\N	\N	\N	0	2027-01-05 15:21:25.544621+00	\N	\N	2027-01-04 15:21:25.547635+00	{"revision":4}	{}	f		{"from":{"from":"Support <support@mail.example.com>","to":["ann@example.com"],"subject":"Quorum","text":"Hello"},"to":{"from":"Support <support@mail.example.com>","to":["ann@example.com"],"subject":"Quorum","text":"Edited"},"fromDigest":"rEQSfP1Ru2zIEUM3NjYg/RMNCM7G9V+p/cyt/smtx9g=","bindingDigest":"491efdb78c1ebddc16868ef742c19d47aedda9b28e77ec913368f4aebaa5ecaf","summary":"text from \\"Hello\\" to \\"Edited\\"","by":{"type":"api_key","id":"d4bdfdbe-6f1a-439b-8ce9-9f6cbb617ff7"},"at":"2027-01-04T15:21:25.547635Z"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	inv_5O3-A-BempMI5kmLWro43	awaiting	act_5O3-9zRU0Vl-8f08QS91H	gated	acv_5O3-9zRcr8Px5nER6s8iF	resend.email_send	396e477b-01d1-4805-a645-81eff20ede1a	{"from":"Support <support@mail.example.com>","to":["ann@example.com"],"subject":"Your ticket","text":"Hello"}	\\xa8970f1fa12c28ffce3930437f1a2fd06908c9527d85408058a8f77f956c7dc3	\\x3437344736424e5648364346464937575856444c553656413444	{"account":"mail.example.com","type":"resend.email","id":"support@mail.example.com","key":"resend:mail.example.com:from/support@mail.example.com","title":"Your ticket","audience":"ann@example.com"}	[{"dimension":"emails","amount":1}]	\N	apr_5O3-A-BeuhM6tbQxPKC7P	2027-01-04 15:21:25.549681+00	awaiting_approval			\N	\N	\N	\N	\N	\N	\N	0	2027-01-05 15:21:25.549681+00	\N	\N	2027-01-04 15:21:25.549681+00	{"revision":3}	{}	f		\N
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	inv_5O3-A-CJJegQyr-nATqe_	unknown	act_5O3-9zS8og5AKzVEnDunJ	open	acv_5O3-9zSE6Q7Mky_-31hXX	resend.email_send	396e477b-01d1-4805-a645-81eff20ede1a	{"from":"Support <support@mail.example.com>","to":["ann@example.com"],"subject":"Your ticket","text":"Hello"}	\\xa8970f1fa12c28ffce3930437f1a2fd06908c9527d85408058a8f77f956c7dc3	\\x3455574748344e35494a463459424543345255425a325444534a	{"account":"mail.example.com","type":"resend.email","id":"support@mail.example.com","key":"resend:mail.example.com:from/support@mail.example.com","title":"Your ticket","audience":"ann@example.com"}	[{"dimension":"emails","amount":1}]	\N	\N	2027-01-04 15:21:25.552306+00	unknown	no_usable_answer	Resend answered 503	\N	[{"id":"5O3-A-CJTSH7BcUIPophi","version":"acv_5O3-9zSE6Q7Mky_-31hXX","credential":"6Aqba5vnUu03ZkRi","startedAt":"2027-01-04T15:21:25.552306Z","finishedAt":"2027-01-04T15:21:25.553337Z","outcome":"in_doubt","error":"Resend answered 503"}]	[{"limit":"lim_5O3-9zSW8mpP4D6LeX1mk","period":"total","amount":1}]	\N	503		\N	0	2027-01-04 15:21:26.553337+00	\N	2027-01-04 15:21:25.553337+00	2027-01-04 15:21:25.553337+00	{"revision":6,"doubted":true,"lookingSince":"2027-01-04T15:21:25.553337Z"}	{}	f		\N
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	inv_5O3-A-CsWjPSmV_FJM44g	resolved	act_5O3-9zS8og5AKzVEnDunJ	open	acv_5O3-9zSE6Q7Mky_-31hXX	resend.email_send	396e477b-01d1-4805-a645-81eff20ede1a	{"from":"Support <support@mail.example.com>","to":["ann@example.com"],"subject":"Your ticket","text":"Hello"}	\\xa8970f1fa12c28ffce3930437f1a2fd06908c9527d85408058a8f77f956c7dc3	\\x334e59484d4a435035333458434332574433483756534f48464d	{"account":"mail.example.com","type":"resend.email","id":"support@mail.example.com","key":"resend:mail.example.com:from/support@mail.example.com","title":"Your ticket","audience":"ann@example.com"}	[{"dimension":"emails","amount":1}]	\N	\N	2027-01-04 15:21:25.554609+00	failed	resolved_by_operator	an operator found that it did not go out	\N	[{"id":"5O3-A-CscZN1YZ1FZFJU4","version":"acv_5O3-9zSE6Q7Mky_-31hXX","credential":"6Aqba5vnUu03ZkRi","startedAt":"2027-01-04T15:21:25.554609Z","finishedAt":"2027-01-04T15:21:25.555602Z","outcome":"in_doubt","error":"Resend answered 503"}]	[{"limit":"lim_5O3-9zSW8mpP4D6LeX1mk","period":"total","amount":1}]	\N	503		\N	0	2027-01-04 15:21:26.557029+00	\N	2027-01-04 15:21:25.557029+00	2027-01-04 15:21:25.557029+00	{"revision":10,"doubted":true,"lookingSince":"2027-01-04T15:21:25.557029Z","resolution":{"succeeded":false,"reason":"Checked the provider's dashboard.","externalReference":"TICKET-7","by":{"type":"api_key","id":"26eb1bc9-4363-4000-9b4c-14b353d3567a"},"at":"2027-01-04T15:21:25.557029Z"}}	{}	f		\N
\.
COPY public.journal (environment_id, "position", at, type, actor_type, actor_id, subject, data) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	1	2027-01-04 15:21:25.240105+00	environment.created	system		3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	{"slug":"production","kind":"production"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	2	2027-01-04 15:21:25.29064+00	key.created	command_line		396e477b-01d1-4805-a645-81eff20ede1a	{"scopes":["actions:invoke","actions:read","approvals:read","approvals:write"],"ownerId":null,"expiresAt":null}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	3	2027-01-04 15:21:25.317695+00	key.created	command_line		6d996c3f-bb56-4870-bfde-da433f2b90de	{"scopes":["actions:read","approvals:decide","approvals:read","events:read","impact-limits:read","policies:read"],"ownerId":null,"expiresAt":null}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	4	2027-01-04 15:21:25.342063+00	key.created	command_line		26eb1bc9-4363-4000-9b4c-14b353d3567a	{"ownerId":null,"expiresAt":null,"scopes":["actions:govern","actions:read","actions:resolve","actions:write","approvals:read","approvals:write","audit:read","dlq:read","dlq:write","environments:halt","events:read","events:write","impact-limits:read","impact-limits:write","policies:read","policies:write","secrets:read","secrets:write"]}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	5	2027-01-04 15:21:25.349723+00	secret.put	api_key	26eb1bc9-4363-4000-9b4c-14b353d3567a	sec_5O3-9zQvkOBCFKrOQPn_r	{"name":"RESEND_KEY","allowedHosts":["api.resend.com"],"allowedPlacements":["header"]}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	6	2027-01-04 15:21:25.352346+00	action.created	api_key	26eb1bc9-4363-4000-9b4c-14b353d3567a	act_5O3-9zRU0Vl-8f08QS91H	{"enabled":true,"requiresApproval":true,"name":"gated","versionId":"acv_5O3-9zRcr8Px5nER6s8iF"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	7	2027-01-04 15:21:25.355069+00	action.created	api_key	26eb1bc9-4363-4000-9b4c-14b353d3567a	act_5O3-9zS8og5AKzVEnDunJ	{"enabled":true,"requiresApproval":false,"name":"open","versionId":"acv_5O3-9zSE6Q7Mky_-31hXX"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	8	2027-01-04 15:21:25.356581+00	limit.created	api_key	26eb1bc9-4363-4000-9b4c-14b353d3567a	lim_5O3-9zSW8mpP4D6LeX1mk	{"dimension":"emails","amount":100,"period":"total","per":null,"actionName":null}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	9	2027-01-04 15:21:25.359054+00	policy.created	api_key	26eb1bc9-4363-4000-9b4c-14b353d3567a	apol_5O3-9zT6vKX5_rLxcP7PE	{"enabled":true,"name":"N5QVOS5TINA3LFYTN5VVTZGKIT","version":1,"effect":"require_approval"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	10	2027-01-04 15:21:25.382793+00	user.invited	command_line		24b7b000-e21b-47a3-96cc-f61441ecd4b0	{"role":"approver"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	11	2027-01-04 15:21:25.409548+00	key.created	command_line		d4bdfdbe-6f1a-439b-8ce9-9f6cbb617ff7	{"scopes":["actions:read","approvals:decide","approvals:read","events:read","impact-limits:read","policies:read"],"ownerId":"24b7b000-e21b-47a3-96cc-f61441ecd4b0","expiresAt":null}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	12	2027-01-04 15:21:25.434281+00	user.invited	command_line		4fa0f72b-405a-4052-ba3e-4fc1971358cd	{"role":"approver"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	13	2027-01-04 15:21:25.462006+00	key.created	command_line		6ef1ed3c-c4cf-49fd-83e2-80e92d7e9c8e	{"scopes":["actions:read","approvals:decide","approvals:read","events:read","impact-limits:read","policies:read"],"ownerId":"4fa0f72b-405a-4052-ba3e-4fc1971358cd","expiresAt":null}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	14	2027-01-04 15:21:25.487316+00	user.invited	command_line		5323e9f2-f8fb-41a7-91b9-663b0c6ffa60	{"role":"admin"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	15	2027-01-04 15:21:25.528509+00	user.password_set	user	5323e9f2-f8fb-41a7-91b9-663b0c6ffa60	5323e9f2-f8fb-41a7-91b9-663b0c6ffa60	{}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	16	2027-01-04 15:21:25.533863+00	subscription.created	api_key	26eb1bc9-4363-4000-9b4c-14b353d3567a	sub_5O3-A-7njoGZz8OJuTP30	{"host":"127.0.0.1","eventTypes":["limit.near"],"enabled":true}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	17	2027-01-04 15:21:25.536607+00	invocation.sending	api_key	396e477b-01d1-4805-a645-81eff20ede1a	inv_5O3-A-98M8WjSE_KnSMFV	{"actionId":"act_5O3-9zS8og5AKzVEnDunJ","digest":"22eee6fb0c6b61290f787e5e6f5bfd5109543f0dc6d2ff20a85db80733433c35","grade":"pending"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	18	2027-01-04 15:21:25.542371+00	action.succeeded	system		inv_5O3-A-98M8WjSE_KnSMFV	{"actionId":"act_5O3-9zS8og5AKzVEnDunJ","digest":"22eee6fb0c6b61290f787e5e6f5bfd5109543f0dc6d2ff20a85db80733433c35","grade":"confirmed","delivery":"delivered","verification":"provider"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	19	2027-01-04 15:21:25.544621+00	invocation.awaiting_approval	api_key	396e477b-01d1-4805-a645-81eff20ede1a	inv_5O3-A-ATr_0zyzcjhmiDl	{"digest":"67f4e4a08fd2c5b7331e4b12486d3b17c7923f0dd9551ceb4ac434fa7ac2577b","grade":"pending","actionId":"act_5O3-9zS8og5AKzVEnDunJ"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	20	2027-01-04 15:21:25.544621+00	approval.requested	api_key	396e477b-01d1-4805-a645-81eff20ede1a	apr_5O3-A-AUQa5HnJVt4Db6D	{"invocationId":"inv_5O3-A-ATr_0zyzcjhmiDl"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	21	2027-01-04 15:21:25.547635+00	invocation.edited	api_key	d4bdfdbe-6f1a-439b-8ce9-9f6cbb617ff7	inv_5O3-A-ATr_0zyzcjhmiDl	{"digest":"491efdb78c1ebddc16868ef742c19d47aedda9b28e77ec913368f4aebaa5ecaf","grade":"pending","actionId":"act_5O3-9zS8og5AKzVEnDunJ"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	22	2027-01-04 15:21:25.547635+00	approval.voted	api_key	d4bdfdbe-6f1a-439b-8ce9-9f6cbb617ff7	apr_5O3-A-AUQa5HnJVt4Db6D	{}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	23	2027-01-04 15:21:25.549681+00	invocation.awaiting_approval	api_key	396e477b-01d1-4805-a645-81eff20ede1a	inv_5O3-A-BempMI5kmLWro43	{"actionId":"act_5O3-9zRU0Vl-8f08QS91H","digest":"684d9142f5979f7f18a54c6c6af376a680580bdd00b95db6fdff42d008a2b8cc","grade":"pending"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	24	2027-01-04 15:21:25.549681+00	approval.requested	api_key	396e477b-01d1-4805-a645-81eff20ede1a	apr_5O3-A-BeuhM6tbQxPKC7P	{"invocationId":"inv_5O3-A-BempMI5kmLWro43"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	25	2027-01-04 15:21:25.550972+00	approval.requested	api_key	396e477b-01d1-4805-a645-81eff20ede1a	apr_5O3-A-ByivfIDuH1Io2P6	{"invocationId":null}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	26	2027-01-04 15:21:25.552306+00	invocation.sending	api_key	396e477b-01d1-4805-a645-81eff20ede1a	inv_5O3-A-CJJegQyr-nATqe_	{"actionId":"act_5O3-9zS8og5AKzVEnDunJ","digest":"cb69d9e29d977b450e04b199cc88a15a367ff35da13d7b12de8d8d5a2007ab11","grade":"pending"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	27	2027-01-04 15:21:25.553337+00	action.unknown	system		inv_5O3-A-CJJegQyr-nATqe_	{"actionId":"act_5O3-9zS8og5AKzVEnDunJ","digest":"cb69d9e29d977b450e04b199cc88a15a367ff35da13d7b12de8d8d5a2007ab11","grade":"unknown","reason":"no_usable_answer","verification":"unverified"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	28	2027-01-04 15:21:25.554609+00	invocation.sending	api_key	396e477b-01d1-4805-a645-81eff20ede1a	inv_5O3-A-CsWjPSmV_FJM44g	{"actionId":"act_5O3-9zS8og5AKzVEnDunJ","digest":"503c49db3f2d797ba61b089c7f867959cb1ecfc4e0161ada5314dfe094b152b7","grade":"pending"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	29	2027-01-04 15:21:25.555602+00	action.unknown	system		inv_5O3-A-CsWjPSmV_FJM44g	{"actionId":"act_5O3-9zS8og5AKzVEnDunJ","digest":"503c49db3f2d797ba61b089c7f867959cb1ecfc4e0161ada5314dfe094b152b7","grade":"unknown","reason":"no_usable_answer","verification":"unverified"}
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	30	2027-01-04 15:21:25.557029+00	action.failed	api_key	26eb1bc9-4363-4000-9b4c-14b353d3567a	inv_5O3-A-CsWjPSmV_FJM44g	{"actionId":"act_5O3-9zS8og5AKzVEnDunJ","digest":"503c49db3f2d797ba61b089c7f867959cb1ecfc4e0161ada5314dfe094b152b7","grade":"failed","reason":"resolved_by_operator","verification":"manual"}
\.
COPY public.limit_counters (environment_id, limit_id, period, subject, consumed, in_flight, in_doubt, warned) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	lim_5O3-9zSW8mpP4D6LeX1mk	total		1	0	1	f
\.
COPY public.limits (environment_id, id, name, dimension, currency, amount, period, timezone, per, action_name, resource_prefix, archived, created_at, updated_at) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	lim_5O3-9zSW8mpP4D6LeX1mk	cap	emails	\N	100	total	UTC	\N	\N	\N	f	2027-01-04 15:21:25.356548+00	2027-01-04 15:21:25.356548+00
\.
COPY public.logins (token_hash, user_id, expires_at) FROM stdin;
\\x6c17fe8dbf31f50b43bab8cd16d79dbc54d692a7187d862a76c6c27fee454c4d	5323e9f2-f8fb-41a7-91b9-663b0c6ffa60	2027-01-18 15:21:25.528164+00
\.
COPY public.members (environment_id, user_id, role) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	24b7b000-e21b-47a3-96cc-f61441ecd4b0	approver
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	4fa0f72b-405a-4052-ba3e-4fc1971358cd	approver
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	5323e9f2-f8fb-41a7-91b9-663b0c6ffa60	admin
\.
COPY public.messages (environment_id, id, subscription_id, "position", status, dead, attempts, response_status, response_body, error, due_at, give_up_at, created_at, updated_at) FROM stdin;
\.
COPY public.paces (environment_id, secret_name, pace) FROM stdin;
\.
COPY public.policies (environment_id, id, version, deleted) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	apol_5O3-9zT6vKX5_rLxcP7PE	1	f
\.
COPY public.policy_versions (environment_id, policy_id, version, operation, policy, actor_type, actor_id, change_note) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	apol_5O3-9zT6vKX5_rLxcP7PE	1	created	{"id":"apol_5O3-9zT6vKX5_rLxcP7PE","version":1,"rule":{"name":"N5QVOS5TINA3LFYTN5VVTZGKIT","kind":"action","actionName":"open","condition":"input.subject == \\"Quorum\\"","effect":"require_approval","approvals":2,"priority":100,"enabled":true},"createdAt":"2027-01-04T15:21:25.359054Z","updatedAt":"2027-01-04T15:21:25.359054Z"}	api_key	26eb1bc9-4363-4000-9b4c-14b353d3567a	\N
\.
COPY public.replicas (id, seen_at) FROM stdin;
817f252b-bf45-43e1-b470-8a610f8effae	2027-01-04 15:21:25.243867+00
\.
COPY public.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) FROM stdin;
\.
COPY public.river_leader (elected_at, expires_at, leader_id, name) FROM stdin;
2027-01-04 15:21:25.249457+00	2027-01-04 15:21:40.249457+00	817f252b-bf45-43e1-b470-8a610f8effae	default
\.
COPY public.river_migration (line, version, created_at) FROM stdin;
main	1	2027-01-04 15:21:25.130764+00
main	2	2027-01-04 15:21:25.133807+00
main	3	2027-01-04 15:21:25.141441+00
main	4	2027-01-04 15:21:25.142198+00
main	5	2027-01-04 15:21:25.144775+00
main	6	2027-01-04 15:21:25.152344+00
main	7	2027-01-04 15:21:25.154074+00
main	8	2027-01-04 15:21:25.15818+00
\.
COPY public.river_notification (id, created_at, payload, topic) FROM stdin;
\.
COPY public.river_queue (name, created_at, metadata, paused_at, updated_at) FROM stdin;
lookups	2027-01-04 15:21:25.24981+00	{}	\N	2027-01-04 15:21:25.24981+00
webhooks	2027-01-04 15:21:25.250762+00	{}	\N	2027-01-04 15:21:25.250762+00
default	2027-01-04 15:21:25.250972+00	{}	\N	2027-01-04 15:21:25.250972+00
sends	2027-01-04 15:21:25.252034+00	{}	\N	2027-01-04 15:21:25.252034+00
\.
COPY public.root_key (only_row, fingerprint) FROM stdin;
t	\\x964a64658d2576b1806b06a90574a3ab25061e8fb58b7a9a3ec4c9bb8f1b16b7
\.
COPY public.secrets (environment_id, name, id, description, allowed_hosts, allowed_placements, ciphertext, last_used_at, created_at, updated_at) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	RESEND_KEY	sec_5O3-9zQvkOBCFKrOQPn_r	\N	{api.resend.com}	{header}	\\x0000003e3df39a8aba15c398bd6ce4a7c097c96442e8430ed1e372c1a801f2cca7bf4d675b67ed6f171e41a9752f5be22b57149a568f9fbf46c9a09de919c1501fdddc53815737b5624e9f7d22e0f21c853f613215ac1f81a8f382a15747a5ecedc315e18232254dc797bda6e20b869894309c44b1ed	2027-01-04 15:21:25.536607+00	2027-01-04 15:21:25.349723+00	2027-01-04 15:21:25.349723+00
\.
COPY public.sign_in_attempts (email_hash, count, expires_at) FROM stdin;
\.
COPY public.subscriptions (environment_id, id, url, event_types, headers, enabled, ciphertext, "position", deleted_at, created_at, updated_at) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	sub_5O3-A-7njoGZz8OJuTP30	http://127.0.0.1:1/	{limit.near}	{}	t	\\x0000003e2e9f2b085b555d9373ccdc0621ef8f2bc0b782d24d58c7ad4d2928195b7e0c8a7ade239a7b10d1c815c793513097b9953b964309fc5e47d1c29efcdb2ce6b6feb7fb0064e21f7f0502bc68e58804aa5e1ea6fe194e10fd072898debd5ee06261622fb325a5fb44a4a093986fd049fdc97aa27159ba3f1be0f93ac0b2901b128006f511ae38685bd17c87918b	15	\N	2027-01-04 15:21:25.533863+00	2027-01-04 15:21:25.533863+00
\.
COPY public.tallies (environment_id, list, owner, state, count) FROM stdin;
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		environment.created	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		secret.put	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		action.created	2
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		limit.created	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		policy.created	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		key.created	5
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		user.invited	3
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		user.password_set	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		subscription.created	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	invocations	act_5O3-9zS8og5AKzVEnDunJ	confirmed	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	grades	2027-01-04T15	confirmed	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		action.succeeded	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	invocations	act_5O3-9zS8og5AKzVEnDunJ	awaiting_approval	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		approval.voted	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	invocations	act_5O3-9zRU0Vl-8f08QS91H	awaiting_approval	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	approvals	396e477b-01d1-4805-a645-81eff20ede1a	pending	3
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		approval.requested	3
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	invocations	act_5O3-9zS8og5AKzVEnDunJ	sending	0
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		action.unknown	2
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	invocations	act_5O3-9zS8og5AKzVEnDunJ	unknown	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	invocations	act_5O3-9zS8og5AKzVEnDunJ	failed	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	grades	2027-01-04T15	unknown	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	grades	2027-01-04T15	failed	1
3e2b7c74-6eb8-4bac-9cb6-7754128c8f1a	journal		action.failed	1
\.
COPY public.users (id, workspace_id, email, password_hash, created_at, invited_by) FROM stdin;
24b7b000-e21b-47a3-96cc-f61441ecd4b0	340b7bf2-2a06-4b3a-a098-2a20e6839d3f	ann@example.com	\N	2027-01-04 15:21:25.382683+00	\N
4fa0f72b-405a-4052-ba3e-4fc1971358cd	340b7bf2-2a06-4b3a-a098-2a20e6839d3f	bo@example.com	\N	2027-01-04 15:21:25.434155+00	\N
5323e9f2-f8fb-41a7-91b9-663b0c6ffa60	340b7bf2-2a06-4b3a-a098-2a20e6839d3f	admin@example.com	$argon2id$v=19$m=19456,t=2,p=1$XpuraB5z5lpNMSWSWLM4GQ$6azzgGfN9RDaHQI5pkKUcAILs24PxtTbpHSoUVvf0Ls	2027-01-04 15:21:25.487183+00	\N
\.
COPY public.workspaces (id, slug, created_at) FROM stdin;
340b7bf2-2a06-4b3a-a098-2a20e6839d3f	default	2027-01-04 15:21:25.240105+00
\.
SELECT pg_catalog.setval('public.goose_db_version_id_seq', 7, true);
SELECT pg_catalog.setval('public.river_job_id_seq', 1, false);
SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);
ALTER TABLE ONLY public.action_versions
    ADD CONSTRAINT action_versions_environment_id_action_id_number_key UNIQUE (environment_id, action_id, number);
ALTER TABLE ONLY public.action_versions
    ADD CONSTRAINT action_versions_pkey PRIMARY KEY (environment_id, id);
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (environment_id, id);
ALTER TABLE ONLY public.api_key_tokens
    ADD CONSTRAINT api_key_tokens_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (environment_id, id);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (environment_id, id);
ALTER TABLE ONLY public.environments
    ADD CONSTRAINT environments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.environments
    ADD CONSTRAINT environments_workspace_id_slug_key UNIQUE (workspace_id, slug);
ALTER TABLE ONLY public.evidence
    ADD CONSTRAINT evidence_pkey PRIMARY KEY (environment_id, invocation_id, id);
ALTER TABLE ONLY public.goose_db_version
    ADD CONSTRAINT goose_db_version_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (environment_id, key);
ALTER TABLE ONLY public.invitations
    ADD CONSTRAINT invitations_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY public.invitations
    ADD CONSTRAINT invitations_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY public.invocations
    ADD CONSTRAINT invocations_pkey PRIMARY KEY (environment_id, id);
ALTER TABLE ONLY public.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (environment_id, "position");
ALTER TABLE ONLY public.limit_counters
    ADD CONSTRAINT limit_counters_pkey PRIMARY KEY (environment_id, limit_id, period, subject);
ALTER TABLE ONLY public.limits
    ADD CONSTRAINT limits_pkey PRIMARY KEY (environment_id, id);
ALTER TABLE ONLY public.logins
    ADD CONSTRAINT logins_pkey PRIMARY KEY (token_hash, user_id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (environment_id, user_id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (environment_id, id);
ALTER TABLE ONLY public.paces
    ADD CONSTRAINT paces_pkey PRIMARY KEY (environment_id, secret_name);
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_pkey PRIMARY KEY (environment_id, id);
ALTER TABLE ONLY public.policy_versions
    ADD CONSTRAINT policy_versions_pkey PRIMARY KEY (environment_id, policy_id, version);
ALTER TABLE ONLY public.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);
ALTER TABLE ONLY public.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.root_key
    ADD CONSTRAINT root_key_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (environment_id, name);
ALTER TABLE ONLY public.sign_in_attempts
    ADD CONSTRAINT sign_in_attempts_pkey PRIMARY KEY (email_hash);
ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (environment_id, id);
ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (environment_id, list, owner, state);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_workspace_id_email_key UNIQUE (workspace_id, email);
ALTER TABLE ONLY public.workspaces
    ADD CONSTRAINT workspaces_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.workspaces
    ADD CONSTRAINT workspaces_slug_key UNIQUE (slug);
CREATE UNIQUE INDEX actions_by_name ON public.actions USING btree (environment_id, name) WHERE (deleted_at IS NULL);
CREATE INDEX api_key_tokens_by_key ON public.api_key_tokens USING btree (key_id);
CREATE INDEX approvals_by_tally ON public.approvals USING btree (asker_key_id, status, id);
CREATE INDEX approvals_denied ON public.approvals USING btree (request_digest, decided_at) WHERE (status = 'denied'::text);
CREATE INDEX approvals_expiring ON public.approvals USING btree (expires_at) WHERE ((status = 'pending'::text) AND (invocation_id = ''::text));
CREATE INDEX idempotency_keys_expiring ON public.idempotency_keys USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE UNIQUE INDEX invocations_by_operation_key ON public.invocations USING btree (environment_id, operation_key) WHERE (NOT superseded);
CREATE INDEX invocations_by_reference ON public.invocations USING btree (provider_reference) WHERE (provider_reference IS NOT NULL);
CREATE INDEX invocations_by_tally ON public.invocations USING btree (action_id, state, id);
CREATE INDEX invocations_due ON public.invocations USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX invocations_in_doubt ON public.invocations USING btree (SUBSTRING(request_digest FROM 1 FOR 12)) WHERE ((state = 'unknown'::text) OR (reason = 'resolved_by_operator'::text));
CREATE INDEX invocations_under_way ON public.invocations USING btree (state, environment_id) WHERE (state = ANY (ARRAY['queued'::text, 'sending'::text]));
CREATE INDEX journal_by_tally ON public.journal USING btree (environment_id, type COLLATE "C", "position") WHERE (type !~~ 'invocation.%'::text);
CREATE INDEX logins_by_user ON public.logins USING btree (user_id);
CREATE INDEX members_by_user ON public.members USING btree (user_id);
CREATE INDEX messages_dead ON public.messages USING btree (environment_id, updated_at, id) WHERE dead;
CREATE INDEX messages_due ON public.messages USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX river_job_args_index ON public.river_job USING gin (args);
CREATE INDEX river_job_kind ON public.river_job USING btree (kind);
CREATE INDEX river_job_metadata_index ON public.river_job USING gin (metadata);
CREATE INDEX river_job_prioritized_fetching_index ON public.river_job USING btree (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_state_and_finalized_at_index ON public.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);
CREATE UNIQUE INDEX river_job_unique_idx ON public.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND public.river_job_state_in_bitmask(unique_states, state));
CREATE INDEX river_notification_created_at_idx ON public.river_notification USING btree (created_at);
CREATE INDEX river_notification_topic_id_idx ON public.river_notification USING btree (topic, id);
CREATE INDEX subscriptions_enabled ON public.subscriptions USING btree (environment_id) WHERE enabled;
CREATE INDEX users_by_email ON public.users USING btree (email);
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.evidence FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_rewrite();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.journal FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_rewrite();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.policy_versions FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_rewrite();
ALTER TABLE ONLY public.action_versions
    ADD CONSTRAINT action_versions_environment_id_action_id_fkey FOREIGN KEY (environment_id, action_id) REFERENCES public.actions(environment_id, id);
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT actions_environment_id_fkey FOREIGN KEY (environment_id) REFERENCES public.environments(id);
ALTER TABLE ONLY public.api_key_tokens
    ADD CONSTRAINT api_key_tokens_environment_id_key_id_fkey FOREIGN KEY (environment_id, key_id) REFERENCES public.api_keys(environment_id, id);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_environment_id_fkey FOREIGN KEY (environment_id) REFERENCES public.environments(id);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_owner_id_fkey FOREIGN KEY (owner_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.environments
    ADD CONSTRAINT environments_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);
ALTER TABLE ONLY public.invitations
    ADD CONSTRAINT invitations_environment_id_fkey FOREIGN KEY (environment_id) REFERENCES public.environments(id);
ALTER TABLE ONLY public.invitations
    ADD CONSTRAINT invitations_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.limits
    ADD CONSTRAINT limits_environment_id_fkey FOREIGN KEY (environment_id) REFERENCES public.environments(id);
ALTER TABLE ONLY public.logins
    ADD CONSTRAINT logins_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_environment_id_fkey FOREIGN KEY (environment_id) REFERENCES public.environments(id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_environment_id_fkey FOREIGN KEY (environment_id) REFERENCES public.environments(id);
ALTER TABLE ONLY public.policy_versions
    ADD CONSTRAINT policy_versions_environment_id_policy_id_fkey FOREIGN KEY (environment_id, policy_id) REFERENCES public.policies(environment_id, id);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_environment_id_fkey FOREIGN KEY (environment_id) REFERENCES public.environments(id);
ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_environment_id_fkey FOREIGN KEY (environment_id) REFERENCES public.environments(id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_invited_by_fkey FOREIGN KEY (invited_by) REFERENCES public.users(id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);
