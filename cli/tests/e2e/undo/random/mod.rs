//! Random sequences of changes, and kills at random times.
