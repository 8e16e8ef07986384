-- For a folder's mark: its first commit, its remote ('' for none), and a JSON list of the remotes that it had before.
-- The remote is NULL for a folder that has not been opened since this migration.
ALTER TABLE project_marks ADD COLUMN root TEXT;
ALTER TABLE project_marks ADD COLUMN remote TEXT;
ALTER TABLE project_marks ADD COLUMN earlier_remotes TEXT;
-- The project that the folder left, and whether the user said where it belongs.
ALTER TABLE project_marks ADD COLUMN split_from TEXT;
ALTER TABLE project_marks ADD COLUMN chosen BOOLEAN NOT NULL DEFAULT FALSE;
-- A JSON list of the projects that the mark belonged to before each merge, oldest first.
ALTER TABLE project_marks ADD COLUMN joined_from TEXT;

-- The mark that a row follows when a project is split: of the folder that wrote it, or of a project that was merged.
ALTER TABLE memories ADD COLUMN origin TEXT;
ALTER TABLE episodes ADD COLUMN origin TEXT;
ALTER TABLE tombstones ADD COLUMN origin TEXT;
ALTER TABLE injections ADD COLUMN origin TEXT;
