//! A run in the formats of other tools.

pub mod csv;
pub mod folded;
pub mod otlp;
pub mod perfetto;
pub mod speedscope;
