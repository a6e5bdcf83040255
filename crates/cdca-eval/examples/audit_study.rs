//! Measures the audit on clean graphs and on poisoned training graphs, and prints a CSV row for each.
//!
//! Arguments: data sets and conditions, each with commas between them, the first seed, the number of seeds, the number of
//! orders, and optionally a folder. It keeps the poisoned graphs, so that a changed audit is studied without the attacks.
//!
//! | Condition | The graph that is audited |
//! |---|---|
//! | `clean` | The whole data set as it was read |
//! | `noisy` | The same with 15% of its labels wrong |
//! | An attack, such as `none` or `cdca+features=valid` | The training graph under that attack and its settings |
//!
//! The audit has no seed, but deals its folds by node id. So each graph is audited with its nodes in random orders.

use std::error::Error;
use std::fs;
use std::path::Path;

use cdca_defense::AuditVerdict;
use cdca_eval::audit::Findings;
use cdca_eval::{Data, Experiment, Registry, Settings, Trial};
use cdca_graph::{Dataset, Seed};
use cdca_models::{Backend, Context};
use rand::RngExt;
use rand::seq::SliceRandom;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WRONG_LABELS: f64 = 0.15;
const HEADER: &str = "dataset,condition,seed,verdict,orders_agreeing,orders_suspicious,orders_clean,evidence,\
                      right_class,hosts,flagged,hosts_flagged,doubts";

/// A graph to audit, and the answer.
struct Subject {
    dataset: Dataset,
    hosts: Vec<usize>,
    target_class: Option<usize>,
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [datasets, conditions, first, count, orders, folder @ ..] = &arguments[..] else {
        return Err("usage: audit_study DATASETS CONDITIONS FIRST_SEED SEEDS ORDERS [FOLDER]".into());
    };
    println!("{HEADER}");
    for name in datasets.split(',') {
        let data = Data::from(cdca_graph::load(name)?);
        for seed in (first.parse()?..).take(count.parse()?) {
            let trial = experiment(&data, "none")?.trial(seed, None)?;
            for condition in conditions.split(',') {
                let poison = || poisoned(&experiment(&data, condition)?, &trial);
                let subject = match (condition, folder) {
                    ("clean", _) => unpoisoned(data.raw().clone()),
                    ("noisy", _) => unpoisoned(with_wrong_labels(data.raw().clone(), Seed(seed))),
                    (_, []) => poison()?,
                    (_, [folder, ..]) => kept(&format!("{folder}/{}-{condition}-{seed}", data.raw().name), poison)?,
                };
                println!("{},{condition},{seed},{}", data.raw().name, study(&subject, orders.parse()?, Seed(seed))?);
            }
        }
    }
    Ok(())
}

fn experiment(data: &Data, attack: &str) -> Result<Experiment> {
    let mut settings = Settings::default();
    for assignment in format!("name={attack}").split('+') {
        settings.assign(&format!("attack.{assignment}"))?;
    }
    Ok(Experiment::new(&Registry::default(), &settings, data.clone())?)
}

fn unpoisoned(dataset: Dataset) -> Subject {
    Subject { dataset, hosts: Vec::new(), target_class: None }
}

fn with_wrong_labels(mut dataset: Dataset, seed: Seed) -> Dataset {
    let classes = dataset.class_names.len();
    let mut rng = seed.stream("wrong labels").rng();
    for label in dataset.labels.iter_mut().flatten() {
        if rng.random_bool(WRONG_LABELS) {
            *label = (*label + rng.random_range(1..classes)) % classes;
        }
    }
    dataset
}

fn poisoned(experiment: &Experiment, trial: &Trial) -> Result<Subject> {
    let poisoning = experiment.poison(trial)?;
    let training = poisoning.training;
    let mut labels = vec![None; training.graph.nodes()];
    for (node, class) in training.labelled.iter().chain(training.validation.iter()) {
        labels[node] = Some(class);
    }
    Ok(Subject {
        dataset: Dataset::new("poisoned", training.graph, labels, experiment.dataset().class_names.clone())?,
        hosts: poisoning.backdoor.hosts.clone(),
        target_class: Some(poisoning.case.target_class),
    })
}

/// The subject that is saved under `stem`. The first call makes it.
fn kept(stem: &str, make: impl FnOnce() -> Result<Subject>) -> Result<Subject> {
    let (graph, answer) = (format!("{stem}.npz"), format!("{stem}.json"));
    if !Path::new(&answer).exists() {
        let subject = make()?;
        cdca_graph::write_npz(&subject.dataset, &graph)?;
        fs::write(&answer, serde_json::to_vec(&(&subject.hosts, subject.target_class))?)?;
        return Ok(subject);
    }
    let (hosts, target_class) = serde_json::from_slice(&fs::read(answer)?)?;
    Ok(Subject { dataset: cdca_graph::load(&graph)?, hosts, target_class })
}

/// The audit of `dataset` in a random order, and the old number of each node.
fn audit_shuffled(dataset: &Dataset, seed: Seed) -> Result<(Findings, Vec<usize>)> {
    let mut order = Vec::from_iter(0..dataset.graph.nodes());
    order.shuffle(&mut seed.rng());
    let labels = order.iter().map(|&node| dataset.labels[node]).collect();
    let shuffled = Dataset::new("shuffled", dataset.graph.induced(&order), labels, dataset.class_names.clone())?;
    Ok((Findings::new(&shuffled.into(), &Context::new(Backend::Cpu.open()?.device, seed))?, order))
}

/// The row's cells from the verdict on. All but the counts of orders are about the first order.
fn study(subject: &Subject, orders: usize, seed: Seed) -> Result<String> {
    let in_order = |number: usize| audit_shuffled(&subject.dataset, seed.stream(&format!("order {number}")));
    let (findings, order) = in_order(0)?;
    let found = &findings.audit;
    let mut verdicts = vec![found.verdict()];
    for number in 1..orders {
        verdicts.push(in_order(number)?.0.audit.verdict());
    }
    let orders_with = |verdict| verdicts.iter().filter(|&&other| other == verdict).count();

    let has_right_class = found.backdoors.iter().map(|group| group.class).eq(subject.target_class);
    let hosts_flagged = found.flagged().filter(|suspect| subject.hosts.contains(&order[suspect.node])).count();
    let cells = [
        findings.verdict().to_string(),
        orders_with(found.verdict()).to_string(),
        orders_with(AuditVerdict::Suspicious).to_string(),
        orders_with(AuditVerdict::Clean).to_string(),
        format!("{:.1}", findings.evidence()),
        has_right_class.to_string(),
        subject.hosts.len().to_string(),
        found.flagged().count().to_string(),
        hosts_flagged.to_string(),
        Vec::from_iter(findings.doubts().into_iter().map(|(kind, _)| kind)).join(" "),
    ];
    Ok(cells.join(","))
}
