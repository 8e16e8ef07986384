-- Which file this is, and how many writes it has had. A copy that is put in its place shows as a break in either.
CREATE TABLE revision (identity TEXT NOT NULL, commits INTEGER NOT NULL);
INSERT INTO revision VALUES (hex(randomblob(8)), 0);
