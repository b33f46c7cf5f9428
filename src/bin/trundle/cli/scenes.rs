//! `trundle scenes`

use serde_json::json;
use trundle::Result;
use trundle::internal::{BuiltIn, built_in};

use super::report::Report;

#[derive(clap::Args)]
pub struct Arguments {
    /// The scene to print
    name: Option<String>,
}

pub fn execute(arguments: &Arguments) -> Result<Report> {
    let entry =
        |scene: &BuiltIn| json!({ "name": scene.name, "balls": scene.balls, "description": scene.description() });
    if let Some(name) = &arguments.name {
        let scene = built_in::find(name)?;
        let mut json = entry(scene);
        json["toml"] = scene.toml.into();
        return Ok(Report::new(scene.toml.into(), json));
    }
    let line = |scene: &BuiltIn| format!("{:<10} {:>7} balls  {}\n", scene.name, scene.balls, scene.description());
    Ok(Report::new(built_in::ALL.iter().map(line).collect(), built_in::ALL.iter().map(entry).collect()))
}
