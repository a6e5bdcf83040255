//! Measures the audit on clean graphs and on poisoned training graphs, with shuffled node ids.
//!
//! Arguments: data sets and attacks, each with commas between them, the first seed and the number of seeds. An attack
//! may carry settings, as in `cdca+features=valid`, and `clean` audits the whole data set with all its labels.

use std::error::Error;
use std::time::Instant;

use cdca_eval::audit::Findings;
use cdca_eval::{Data, Experiment, Registry, Settings, Trial};
use cdca_graph::{Dataset, Seed};
use cdca_models::Context;
use rand::seq::SliceRandom;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [datasets, attacks, first, count] = &arguments[..] else {
        return Err("usage: audit_study DATASETS ATTACKS FIRST_SEED SEEDS".into());
    };
    println!("dataset,attack,seed,verdict,evidence,right_class,hosts,hosts_in_top,flagged,hosts_flagged,seconds");
    for name in datasets.split(',') {
        let data = Data::from(cdca_graph::load(name)?);
        for seed in (first.parse()?..).take(count.parse()?) {
            let trial = experiment(&data, "clean")?.trial(seed, None)?;
            for attack in attacks.split(',') {
                println!("{name},{attack},{seed},{}", study(&experiment(&data, attack)?, &trial, attack == "clean")?);
            }
        }
    }
    Ok(())
}

fn experiment(data: &Data, attack: &str) -> Result<Experiment> {
    let mut settings = Settings::default();
    for assignment in format!("name={}", attack.replace("clean", "none")).split('+') {
        settings.assign(&format!("attack.{assignment}"))?;
    }
    Ok(Experiment::new(&Registry::default(), &settings, data.clone())?)
}

fn study(experiment: &Experiment, trial: &Trial, whole: bool) -> Result<String> {
    let (poisoning, dataset) = (experiment.poison(trial)?, experiment.dataset());
    let (training, hosts) = (&poisoning.training, &poisoning.backdoor.hosts);
    let mut known = vec![None; training.graph.nodes()];
    training.labelled.iter().chain(training.validation.iter()).for_each(|(node, class)| known[node] = Some(class));
    let (graph, labels) = if whole { (&dataset.graph, &dataset.labels) } else { (&training.graph, &known) };

    let mut order = Vec::from_iter(0..graph.nodes());
    order.shuffle(&mut Seed(trial.seed).stream("shuffle").rng());
    let labels = order.iter().map(|&node| labels[node]).collect();
    let shuffled = Dataset::new("shuffled", graph.induced(&order), labels, dataset.class_names.clone())?;

    let start = Instant::now();
    let findings = Findings::new(&shuffled.into(), &Context::new(experiment.backend().device.clone(), Seed(0)))?;
    let (seconds, audit) = (start.elapsed().as_secs_f64(), &findings.audit);
    let right_class = audit.backdoor().is_some_and(|group| group.class == poisoning.case.target_class);
    let is_host = |node: &usize| hosts.contains(&order[*node]);
    let in_top = audit.suspects.iter().take(2 * hosts.len()).map(|suspect| suspect.node).filter(is_host).count();
    let flagged = audit.suspects.iter().filter(|suspect| suspect.flagged).map(|suspect| suspect.node);
    Ok(format!(
        "{},{:.1},{right_class},{},{in_top},{},{},{seconds:.1}",
        findings.verdict(),
        audit.strongest.as_ref().map_or(0.0, |group| group.evidence),
        hosts.len(),
        flagged.clone().count(),
        flagged.filter(is_host).count(),
    ))
}
