//! A project's own policy.
