use crate::support::in_project;

#[test]
fn the_schemas_are_those_of_the_types() {
    for (name, schema) in coldstart::cli::schemas() {
        let path = in_project(&format!("schemas/{name}"));
        let text = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        if std::env::var_os("WRITE_SCHEMAS").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        let committed = std::fs::read_to_string(&path).unwrap();
        assert!(committed == text, "{name} has drifted: `make schemas` writes it anew");
    }
}
