//! An agent's everyday scripts run.
