\set id uuid_of(random(1, :things))
SELECT id, name, content FROM things WHERE id = :id;
