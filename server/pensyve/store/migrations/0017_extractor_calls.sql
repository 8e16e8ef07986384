-- The calls made to a language model on the last day that had any. `spender` is a user of a shared store, or empty.
CREATE TABLE extractor_calls (
    namespace TEXT NOT NULL,
    spender TEXT NOT NULL,
    day TEXT NOT NULL,
    calls INTEGER NOT NULL,
    PRIMARY KEY (namespace, spender)
);
