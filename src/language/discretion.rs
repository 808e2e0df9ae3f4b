//! Finds the clauses that turn on a choice, a state of mind or an open standard.
