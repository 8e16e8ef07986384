-- These rows are the gateways' own, and sit in namespaces that no tenant can have.

CREATE TABLE api_keys (
    namespace TEXT NOT NULL,
    digest TEXT NOT NULL,
    name TEXT NOT NULL,
    tenant TEXT NOT NULL,
    role TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL,
    revoked_at TIMESTAMPTZ,
    PRIMARY KEY (namespace, digest)
);

CREATE TABLE rate_windows (
    namespace TEXT PRIMARY KEY,
    ends_at TIMESTAMPTZ NOT NULL,
    requests BIGINT NOT NULL
);
