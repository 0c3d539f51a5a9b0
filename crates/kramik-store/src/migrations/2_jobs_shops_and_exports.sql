-- Only additions, so that nodes of the previous release keep running while the others restart.

-- Outgoing work other than messages. A job is deleted when it is finished.
CREATE TABLE jobs (
    id           INTEGER PRIMARY KEY,
    key          TEXT    NOT NULL UNIQUE,
    kind         TEXT    NOT NULL,
    payload      TEXT    NOT NULL,
    due          INTEGER NOT NULL,
    attempts     INTEGER NOT NULL,
    conversation INTEGER
) STRICT;

CREATE INDEX jobs_by_due ON jobs (due, id);
CREATE INDEX jobs_by_conversation ON jobs (conversation) WHERE conversation IS NOT NULL;

-- The shop that answered the account when the conversation began, or '' if no shop did.
-- Null in a row that a format 1 server wrote, until the next start fills it in.
ALTER TABLE conversations ADD COLUMN shop TEXT;

CREATE INDEX conversations_unassigned ON conversations (account) WHERE shop IS NULL;

-- Each account's shop at the latest start. It stands in for a null shop in a conversation.
CREATE TABLE account_shops (
    account TEXT NOT NULL PRIMARY KEY,
    shop    TEXT NOT NULL
) STRICT;

-- The WhatsApp business account that holds each number. Some webhooks name nothing else.
CREATE TABLE account_businesses (
    account  TEXT NOT NULL PRIMARY KEY,
    business TEXT NOT NULL
) STRICT;

-- A customer's conversations with the shops that answered the account earlier.
CREATE TABLE former_addresses (
    account      TEXT    NOT NULL,
    address_json TEXT    NOT NULL,
    conversation INTEGER NOT NULL,
    PRIMARY KEY (account, address_json, conversation)
) STRICT, WITHOUT ROWID;

CREATE INDEX former_addresses_by_conversation ON former_addresses (conversation);

-- After a restore, a shop's order numbers and all order ids go on above these, which may be in use.
CREATE TABLE order_floors (
    shop   TEXT    NOT NULL PRIMARY KEY,
    number INTEGER NOT NULL,
    id     INTEGER NOT NULL
) STRICT;

CREATE INDEX order_floors_by_id ON order_floors (id);

-- The batches in which new orders were exported. No file is kept, since it would outlive an erasure.
CREATE TABLE exports (
    id          INTEGER PRIMARY KEY,
    exported_at INTEGER NOT NULL,
    -- Names the console's form, so that a second tap on it gets the same batch.
    request     TEXT
) STRICT;

CREATE TABLE exported_orders (
    export   INTEGER NOT NULL,
    order_id INTEGER NOT NULL,
    shop     TEXT    NOT NULL,
    PRIMARY KEY (export, order_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX exported_orders_by_shop ON exported_orders (shop, export);

-- A row for each file that a customer attached, made with its inbox entry and deleted with it.
-- bytes is null until a copy has been fetched. is_matched is set for a picture that has been searched.
CREATE TABLE customer_files (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL,
    seq          INTEGER NOT NULL,
    source       BLOB    NOT NULL,
    received_at  INTEGER NOT NULL,
    is_matched   INTEGER,
    content_type TEXT,
    bytes        BLOB
) STRICT;

CREATE INDEX customer_files_by_entry ON customer_files (conversation, seq);
CREATE INDEX customer_files_by_source ON customer_files (source);
CREATE INDEX customer_files_by_age ON customer_files (received_at);

-- What a shop's photos are recognised by. A changed row is replaced, and so gets a higher id.
-- product and conversation are set for a customer's picture that the owner has tied to a product.
CREATE TABLE fingerprints (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    shop         TEXT    NOT NULL,
    photo        TEXT    NOT NULL,
    content      TEXT    NOT NULL,
    product      TEXT,
    conversation INTEGER,
    bytes        BLOB    NOT NULL,
    UNIQUE (shop, photo)
) STRICT;

CREATE INDEX fingerprints_by_shop ON fingerprints (shop, id);
CREATE INDEX fingerprints_by_content ON fingerprints (content);
CREATE INDEX fingerprints_by_conversation ON fingerprints (conversation) WHERE conversation IS NOT NULL;

-- What was set in the console or by API. kind is server, shop or account.
CREATE TABLE settings (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (kind, name)
) STRICT;

-- One row, which counts the changes to the settings.
CREATE TABLE settings_revision (
    id       INTEGER NOT NULL PRIMARY KEY,
    revision INTEGER NOT NULL
) STRICT;

-- Small things that all nodes must agree on, such as a certificate or a login under way.
CREATE TABLE named_values (
    name       TEXT NOT NULL PRIMARY KEY,
    value      TEXT NOT NULL,
    expires_at INTEGER
) STRICT;

-- The blobs that a shop's owner has uploaded. Retention leaves them alone.
CREATE TABLE shop_files (
    shop      TEXT    NOT NULL,
    hash      TEXT    NOT NULL,
    stored_at INTEGER NOT NULL,
    PRIMARY KEY (hash, shop)
) STRICT;
CREATE INDEX shop_files_by_shop ON shop_files (shop);

-- name is the customer's as Meta gives it, or '' if Meta gives none. author is who wrote a comment.
ALTER TABLE conversations ADD COLUMN name TEXT;
ALTER TABLE conversations ADD COLUMN author TEXT;
CREATE INDEX conversations_by_author ON conversations (account, author) WHERE author IS NOT NULL;

-- The request that made an order which no chat placed, so that a repeat of it makes no second one.
CREATE TABLE order_requests (
    key         TEXT    NOT NULL PRIMARY KEY,
    fingerprint TEXT    NOT NULL,
    order_id    INTEGER NOT NULL
) STRICT;

-- What customers asked for while it was not in stock.
CREATE TABLE unmet (
    conversation INTEGER NOT NULL,
    item         TEXT    NOT NULL,
    shop         TEXT    NOT NULL,
    asked_at     INTEGER NOT NULL,
    PRIMARY KEY (conversation, item)
) STRICT;
CREATE INDEX unmet_by_shop ON unmet (shop, asked_at);

-- The browsers that take Web Push. shop is '' for the operator's own alerts.
CREATE TABLE push_subscriptions (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    shop     TEXT NOT NULL,
    endpoint TEXT NOT NULL,
    p256dh   TEXT NOT NULL,
    auth     TEXT NOT NULL,
    language TEXT NOT NULL,
    login    TEXT,
    session  TEXT NOT NULL,
    UNIQUE (shop, endpoint)
) STRICT;

-- The orders whose parcel the courier is asked about, or that came back. phone is set for a return.
CREATE TABLE parcels (
    shop        TEXT    NOT NULL,
    number      INTEGER NOT NULL,
    is_followed INTEGER NOT NULL,
    phone       TEXT,
    PRIMARY KEY (shop, number)
) STRICT;

-- What became of an event that is for the user's own bot: waiting, delivered or failed, and each attempt.
ALTER TABLE inbox ADD COLUMN forward_state TEXT;
ALTER TABLE inbox ADD COLUMN forward_log TEXT;
CREATE INDEX inbox_by_forward_state ON inbox (account, forward_state, id) WHERE forward_state IS NOT NULL;

-- Until then a person has the conversation, and a bot's reply is refused.
ALTER TABLE conversations ADD COLUMN refuses_bots_until INTEGER;

-- Set for a client's key, whose shop is then ''. It lists the accounts and the shops that the key reaches.
ALTER TABLE logins ADD COLUMN reach_json TEXT;
