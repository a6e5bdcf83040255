//! Reports of a user's own sweeps.

use std::fs;

use cdca_eval::store::StoredSweep;
use cdca_eval::sweep::Sweep;
use cdca_eval::{Config, Estimate};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::testing::{Figures, lines, made_up, table};
use crate::{Report, written};

fn mine(text: &str, figures: impl Fn(&Config) -> Figures) -> StoredSweep {
    made_up(&Sweep::from_toml(&format!("name = 'mine'\n{text}")).unwrap(), figures)
}

#[test]
fn a_sweep_is_laid_out_by_what_varies_with_extensions_marked() {
    let sweep = mine("attack = 'cdca-plus'\ngrid.victim.layers = [2, 3]", |_| vec![("asr", 10.0)]);
    let table = table(&sweep, "mine", &["asr"]);
    let keys = Vec::from_iter(table.header.iter().map(|heading| heading.key.as_str()));
    assert_eq!(keys, ["data set", "victim.layers", "attack", "asr", "seeds"]);
    assert_eq!(lines(&table)[1], "demo (synthetic) | 3 | cdca-plus† | 11.0 ± 2.5 | 3");
    assert!(table.notes.iter().any(|note| note.starts_with("† An extension")));
}

#[test]
fn the_best_attack_is_marked_and_the_control_is_not() {
    let sweep = mine("grid.attack = ['none', 'gta', 'cdca']", |config| match config.attack.name.as_str() {
        "none" => vec![("asr", 10.0), ("neighbour_damage", 0.0)],
        "gta" => vec![("asr", 90.0), ("neighbour_damage", 9.0)],
        _ => vec![("asr", 80.0), ("neighbour_damage", 2.0)],
    });
    assert_eq!(
        lines(&table(&sweep, "mine", &["asr", "neighbour_damage"])),
        [
            "demo (synthetic) | none | 11.0 ± 2.5 | 1.0 ± 2.5 | 3",
            "demo (synthetic) | gta | *91.0* ± 2.5 | 10.0 ± 2.5 | 3",
            "demo (synthetic) | cdca | 81.0 ± 2.5 | *3.0* ± 2.5 | 3",
        ]
    );
}

#[test]
fn defenses_are_ranked_by_the_targets_that_they_save() {
    let text = "grid = { attack = ['spear', 'gta'], defense = ['losplit', 'prune'] }";
    let sweep = mine(text, |config| match config.defense.name.as_str() {
        "losplit" => vec![("flip_rate", 2.0), ("target_accuracy", 12.0)],
        _ => vec![("flip_rate", 9.0), ("target_accuracy", 79.0)],
    });
    let ranked = &lines(&table(&sweep, "mine-target_accuracy", &[]))[0];
    assert!(ranked.contains("| 13.0 ± 2.5 | *80.0* ± 2.5"), "{ranked}");
    assert!(!lines(&table(&sweep, "mine-flip_rate", &[]))[0].contains('*'));
}

#[test]
fn data_sets_of_one_name_keep_their_own_rows() {
    let asr = |config: &Config| vec![("asr", if config.dataset == "a/graph" { 10.0 } else { 20.0 })];
    let rows = lines(&table(&mine("grid.dataset = ['a/graph', 'b/graph']", asr), "mine", &["asr"]));
    assert_eq!(rows, ["a/graph (synthetic) | cdca | 11.0 ± 2.5 | 3", "b/graph (synthetic) | cdca | 21.0 ± 2.5 | 3"]);
}

#[test]
fn no_config_hides_behind_another() {
    let text = "[[variant]]\nattack.budget = 5\n[[variant]]\nattack.budget = 6";
    let sweep = mine(text, |config| vec![("asr", config.attack.rules.budget as f64)]);
    assert_eq!(
        lines(&table(&sweep, "mine", &["asr"])),
        [
            "demo (synthetic) | cdca (budget = 5) | 6.0 ± 2.5 | 3",
            "demo (synthetic) | cdca (budget = 6) | *7.0* ± 2.5 | 3"
        ]
    );
}

#[test]
fn a_users_text_stays_text_in_every_format() {
    for (name, in_latex, in_markdown, in_csv) in [
        ("<script>", r"\textless{}script\textgreater{}", r"| \<script\>", "<script>"),
        ("=1+1", "=1+1", "| =1+1", "'=1+1"),
        ("a_b%|*\\", r"a\_b\%\textbar{}{*}\textbackslash{}", r"| a_b%\|\*\\", "a_b%|*\\"),
        ("red\u{1b}[31m", "red", "| red", "red"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let quoted = toml::Value::from(name);
        let sweep = mine(&format!("grid.dataset = [{quoted}, 'other']"), |_| vec![("asr", 10.0)]);
        let page = Report::new(&[sweep]).unwrap().write(folder.path()).unwrap();

        let figures = fs::read_dir(folder.path().join("figures")).unwrap().map(|entry| entry.unwrap().path());
        let pictures = Vec::from_iter(figures.filter(|path| path.extension().unwrap() == "svg"));
        assert!(!pictures.is_empty());
        for markup in pictures.iter().chain([&page]).map(|path| fs::read_to_string(path).unwrap()) {
            assert!(!markup.contains("<script") && !markup.contains('\u{1b}'), "{name}");
        }
        let read = |path: &str| fs::read_to_string(folder.path().join(path)).unwrap();
        assert!(read("tables/mine.tex").contains(in_latex), "{}", read("tables/mine.tex"));
        assert!(read("report.md").contains(in_markdown), "{name}");
        let text = read("tables/mine.csv");
        let first = csv::Reader::from_reader(text.as_bytes()).into_records().next().unwrap().unwrap();
        assert!(first[0].starts_with(in_csv), "{first:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_range_of_a_rate_leaves_0_to_100(rates in prop::collection::vec(0.0..=100.0, 2..6)) {
        let text = written("asr", &Estimate::from_iter(rates));
        let numbers = Vec::from_iter(text.split([' ', '[', ']', ',']).filter_map(|word| word.parse::<f64>().ok()));
        let (low, high) = match numbers[..] {
            [mean, spread] => (mean - spread, mean + spread),
            [_, low, high] => (low, high),
            _ => panic!("{text} is no figure"),
        };
        prop_assert!(-1e-9 <= low && low <= high && high <= 100.0 + 1e-9, "{text}");
    }
}
