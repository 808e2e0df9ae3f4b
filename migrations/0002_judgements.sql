-- People's answers to the questions that runs wait on.
CREATE TABLE judgements (
    run_id    TEXT NOT NULL REFERENCES runs (id),
    position  BIGINT NOT NULL,
    -- As it was put, with any recommendation.
    question  TEXT NOT NULL,
    answer    TEXT NOT NULL,
    reason    TEXT NOT NULL,
    judged_by TEXT NOT NULL REFERENCES people (name),
    judged_at TEXT NOT NULL,
    PRIMARY KEY (run_id, position)
);
