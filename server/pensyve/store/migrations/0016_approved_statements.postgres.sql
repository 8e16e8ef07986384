-- Forced row-level security would hide every row from this update, even as the owner.
ALTER TABLE memories NO FORCE ROW LEVEL SECURITY;
-- Release 1.0.0 pinned only instructions, so a correction or a decision that the user approved was never briefed.
UPDATE memories SET pinned = TRUE
WHERE review = 'approved' AND source = 'captured' AND entity_key IN ('corrections', 'decisions');
ALTER TABLE memories FORCE ROW LEVEL SECURITY;
