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
    exported_at INTEGER NOT NULL
) STRICT;

CREATE TABLE exported_orders (
    export   INTEGER NOT NULL,
    order_id INTEGER NOT NULL,
    shop     TEXT    NOT NULL,
    PRIMARY KEY (export, order_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX exported_orders_by_shop ON exported_orders (shop, export);
