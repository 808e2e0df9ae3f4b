//! Tests of splitting and citing.
