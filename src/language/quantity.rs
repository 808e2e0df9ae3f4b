//! Reads the numbers, dates and bounds in a clause.
