//! The JSON schemas of all that coldstart writes.

use crate::render::reports::{
    bisect, check, compare, diff, history, run_json, size, targets, tune_json, wiring,
};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

/// By file name under `schemas/`.
pub fn schemas() -> Vec<(&'static str, Schema)> {
    vec![
        ("report.schema.json", schema::<run_json::ReportJson>()),
        ("diff.schema.json", schema::<diff::DiffJson>()),
        ("check.schema.json", schema::<check::CheckJson>()),
        ("trend.schema.json", schema::<history::TrendJson>()),
        ("compare.schema.json", schema::<compare::CompareJson>()),
        ("tune.schema.json", schema::<tune_json::TuneJson>()),
        ("size.schema.json", schema::<size::json::SizeJson>()),
        ("bisect.schema.json", schema::<bisect::json::BisectJson>()),
        ("wiring.schema.json", schema::<wiring::json::WiringJson>()),
        ("targets.schema.json", schema::<targets::TargetsReport>()),
        ("baseline.schema.json", schema::<crate::baseline::Stored>()),
        ("recording.schema.json", schema::<crate::model::Recording>()),
    ]
}

/// The schema of a document as coldstart writes it.
fn schema<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    settings.into_generator().into_root_schema_for::<T>()
}
