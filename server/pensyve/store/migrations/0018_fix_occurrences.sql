-- For a fix, a key for each time that it was seen to work, so that reading a conversation twice counts nothing twice.
ALTER TABLE memories ADD COLUMN occurrences TEXT;
