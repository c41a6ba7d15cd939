//! Effects on other systems are refused, however the command is reached.
