-- Release 1.0.0 pinned only instructions, so a correction or a decision that the user approved was never briefed.
UPDATE memories SET pinned = TRUE
WHERE review = 'approved' AND source = 'captured' AND entity_key IN ('corrections', 'decisions');
