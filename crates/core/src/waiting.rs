//! Waiting without blocking an executor.
