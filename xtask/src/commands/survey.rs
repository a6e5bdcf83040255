use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Context;

use crate::shell;
use crate::timing::{EPOCHS, OD_EPOCHS, ROUNDS, measure};

const VICTIMS: [&str; 5] = ["--victim gat", "--victim sage", "--victim mlp", "--layers 3", "--layers 4"];

/// Takes the arguments of `cdca run`.
const RUN_IN_PYTHON: &str = "
import sys, cdca
words = iter(word for argument in sys.argv[2:] for word in argument.split('=', 1))
chosen, settings = {}, {}
for flag, value in zip(words, words):
    if flag in ('--set', '--layers'):
        key, number = value.split('=') if flag == '--set' else ('victim.layers', value)
        settings[key] = int(number)
    else:
        chosen[flag[2:]] = value
cdca.run(chosen.pop('dataset'), **chosen, settings=settings)";

/// The settings that count steps, with their defaults.
const STEPS: [(&str, u32); 6] = [
    ("victim.epochs", EPOCHS),
    ("attack.benign_epochs", EPOCHS),
    ("attack.rounds", ROUNDS),
    ("defense.od.epochs", OD_EPOCHS),
    ("defense.cogbd.epochs", OD_EPOCHS),
    ("defense.rigbd.epochs", EPOCHS),
];

#[derive(clap::Args)]
#[command(after_help = "Defenses and victims run without an attack. Run nothing else meanwhile.")]
pub struct Survey {
    /// The data sets, by name or path
    #[arg(required = true)]
    datasets: Vec<String>,
    /// Divide the epochs and rounds of the main loops by this
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100))]
    shorten: u32,
    /// Time this binary instead of building one
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Time `cdca.run` in this Python, which must have the package, and leave out the other commands
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
}

impl Survey {
    pub fn execute(self) -> anyhow::Result<()> {
        let cdca = self.binary.clone().map_or_else(|| shell::build_cdca("cpu"), Ok)?;
        let list = shell::output(Command::new(&cdca).arg("list"))?;
        let attacks = Vec::from_iter(listed(&list, "Attacks").map(|attack| format!("run --attack {attack}")));
        let defenses = listed(&list, "Defenses").filter(|&defense| defense != "none");
        let defenses = Vec::from_iter(defenses.map(|defense| format!("run --attack none --defense {defense}")));
        let victims = VICTIMS.map(|flags| format!("run --attack none {flags}"));
        let commands = ["inspect", "audit", "export --attack sba"].into_iter().filter(|_| self.python.is_none());
        let others = Vec::from_iter(commands.map(String::from));

        println!("| `cdca` | {} |\n|---|{}", self.datasets.join(" | "), "--:|".repeat(self.datasets.len()));
        for job in [&attacks[..], &defenses, &victims, &others].concat() {
            let cell =
                |dataset: &String| self.time(&cdca, &job, dataset).with_context(|| format!("{job} on {dataset}"));
            let cells: Vec<_> = self.datasets.iter().map(cell).collect::<Result<_, _>>()?;
            println!("| `{job}` | {} |", cells.join(" | "));
        }
        Ok(())
    }

    fn time(&self, cdca: &Path, job: &str, dataset: &str) -> anyhow::Result<String> {
        let (mut command, scratch) = (Command::new(cdca), tempfile::tempdir()?);
        if let Some(python) = &self.python {
            command = Command::new(python);
            command.args(["-c", RUN_IN_PYTHON]);
        }
        command.args(job.split(' ')).stderr(Stdio::null());
        match job {
            "inspect" | "audit" => command.arg(dataset),
            _ => command.args(["--dataset", dataset]).args(self.shortened(cdca, job, scratch.path())?),
        };
        if job.starts_with("export") {
            command.arg("--out").arg(scratch.path());
        }
        Ok(format!("{:.1}", measure(&mut command)?.0))
    }

    /// The flags that shorten `job`. A dry run tells which of them its methods read, as cdca refuses the others.
    fn shortened(&self, cdca: &Path, job: &str, scratch: &Path) -> anyhow::Result<Vec<String>> {
        let words = Vec::from_iter(job.split(' ').skip(1));
        let methods = words.as_chunks().0.iter().filter(|[flag, _]| *flag != "--layers");
        let file = scratch.join("job.toml");
        std::fs::write(&file, String::from_iter(methods.map(|[flag, name]| format!("{} = '{name}'\n", &flag[2..]))))?;
        let mut flags = Vec::new();
        for (key, steps) in STEPS {
            let flag = format!("--set={key}={}", steps / self.shorten);
            if Command::new(cdca).arg("sweep").arg(&file).args(["--dry-run", &flag]).output()?.status.success() {
                flags.push(flag);
            }
        }
        Ok(flags)
    }
}

/// The names in one section of `cdca list`.
fn listed<'a>(list: &'a str, title: &'a str) -> impl Iterator<Item = &'a str> {
    list.lines()
        .skip_while(move |line| !line.starts_with(title))
        .skip(1)
        .map_while(|line| line.split_whitespace().next())
}
