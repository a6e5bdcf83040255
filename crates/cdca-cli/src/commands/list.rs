use std::io::Write;

use cdca_eval::{Config, Registry, Settings};
use cdca_graph::CATALOGUE;
use cdca_models::Backend;

use super::fetch::whereabouts;
use crate::result_table::text_table;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cdca list
  cdca list --settings")]
pub struct List {
    /// List every key that --set takes, with its default
    #[arg(long)]
    settings: bool,
}

impl List {
    pub fn execute(self, out: &mut impl Write) -> anyhow::Result<()> {
        if self.settings {
            writeln!(out, "# Attacks and data sets change some of these. `cdca run --json` shows what a run used.")?;
            let settings = Settings::of(&Config::default())?;
            return Ok(settings.iter().try_for_each(|(key, value)| writeln!(out, "{key} = {value}"))?);
        }
        let Registry { attacks, defenses, victims } = Registry::default();
        let datasets =
            CATALOGUE.map(|set| [set.name.into(), format!("{} ({})", set.description, whereabouts(set.name))]);
        let backends = Backend::ALL.map(|backend| match backend.is_compiled() {
            true => [backend.to_string(), "In this build".into()],
            false => [backend.to_string(), format!("Needs a build with --features {backend}")],
        });
        let sections = [
            ("Data sets (--dataset also takes a path)", text_table(datasets)),
            ("Attacks", text_table(attacks.iter().map(|kind| [kind.name, kind.about]))),
            ("Defenses (commas chain them)", text_table(defenses.iter().map(|kind| [kind.0, kind.1]))),
            ("Victims", text_table(victims.iter().map(|kind| [kind.0, kind.1]))),
            ("Backends", text_table(backends)),
        ];
        Ok(writeln!(out, "{}", sections.map(|(title, rows)| format!("{title}\n{rows}")).join("\n\n"))?)
    }
}
