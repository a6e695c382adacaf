-- What format 2 adds to format 1.

-- Which file declares each frame and episode, so that deleting a declaration can delete it here too.
CREATE TABLE declarations (
  file    TEXT NOT NULL,  -- its path from the memory file's folder
  kind    TEXT NOT NULL,  -- 'frame' or 'episode'
  name    TEXT NOT NULL,  -- a frame's is spelled as in a rule file
  parents TEXT NOT NULL,  -- a frame's parents and slots as this file gives them; empty for an episode
  slots   TEXT NOT NULL,
  PRIMARY KEY (file, kind, name)
) STRICT, WITHOUT ROWID;

-- The agent's own time. It has one row.
CREATE TABLE clock (
  seconds  REAL NOT NULL,
  episodes INTEGER NOT NULL  -- the time of the last episode that was stored, even if it has been forgotten
) STRICT;
INSERT INTO clock VALUES (0, 0);

-- A JSON object. `uses` has each time at which the frame was used, with how often; `last_use` orders the frames by their
-- last uses; `gained` counts the parents, from the last, that `remember` gave; `numbered` is the last number that a
-- nameless child was given. A Soar concept has a `rating`: its activation, when it was `written`, and its alias.
-- NULL stands for one use, at 0.
ALTER TABLE frames ADD COLUMN past TEXT;

-- What `expected(…)` has come to, for each rule and values.
CREATE TABLE weights (
  rule    TEXT NOT NULL,
  key     TEXT NOT NULL,     -- the values, as a JSON list
  size    REAL NOT NULL,
  updates INTEGER NOT NULL,  -- how many it has had
  last    TEXT NOT NULL,     -- the last few, as JSON
  PRIMARY KEY (rule, key)
) STRICT;
