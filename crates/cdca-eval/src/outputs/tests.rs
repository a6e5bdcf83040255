use std::collections::BTreeMap;

use cdca_graph::Seed;
use rand::RngExt;

use super::*;

fn replace_all(folder: &Path, writer: &str, files: &[(&str, &str)]) -> Result<(), EvalError> {
    let files = Vec::from_iter(files.iter().map(|&(file, text)| (file.into(), text.into())));
    Outputs::open(folder, writer).replace_all(&files)
}

#[test]
fn a_refusal_names_its_cause_and_comes_before_any_write() {
    let folder = tempfile::tempdir().unwrap();
    replace_all(folder.path(), "report", &[("edited", "first")]).unwrap();
    for (file, cause) in [("edited", "was changed after"), ("foreign", "did not write")] {
        fs::write(folder.path().join(file), "mine").unwrap();
        let error = replace_all(folder.path(), "report", &[("new", "second"), (file, "second")]).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(cause), "{error}");
        assert!(!folder.path().join("new").exists());
    }
}

#[test]
fn a_writer_removes_only_what_no_other_counts_on() {
    let folder = tempfile::tempdir().unwrap();
    replace_all(folder.path(), "one", &[("shared", "x"), ("own", "x")]).unwrap();
    replace_all(folder.path(), "other", &[("shared", "x"), ("theirs", "x")]).unwrap();
    replace_all(folder.path(), "one", &[]).unwrap();
    assert_eq!(["shared", "theirs", "own"].map(|file| folder.path().join(file).exists()), [true, true, false]);
}

#[test]
fn a_list_cannot_point_out_of_its_folder() {
    let outer = tempfile::tempdir().unwrap();
    fs::write(outer.path().join("mine"), "x").unwrap();
    Outputs::open(outer.path().join("inner"), "report").enter("../mine", hash_of("x")).unwrap();
    replace_all(&outer.path().join("inner"), "report", &[]).unwrap();
    assert!(outer.path().join("mine").exists());
}

#[test]
fn an_interrupted_write_can_be_repeated() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Outputs::open(folder.path(), "export");
    open().write("graph", b"first").unwrap();
    // Stopped after the draft and its entry, and once more in the middle of an entry.
    fs::write(folder.path().join(".cdca-draft-graph"), "second").unwrap();
    open().enter("graph", hash_of("second")).unwrap();
    append(&folder.path().join(LIST), "\n{\"file\":").unwrap();
    for text in ["third", "fourth"] {
        open().write_with("graph", |path| fs::write(path, text)).unwrap();
    }
    assert_eq!(fs::read_to_string(folder.path().join("graph")).unwrap(), "fourth");
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn whatever_a_user_wrote_last_survives_any_sequence_of_commands() {
    let mut rng = Seed(0).stream("outputs").rng();
    let files = ["a", "b", "c", "d"];
    for _ in 0..10 {
        let folder = tempfile::tempdir().unwrap();
        let mut users = BTreeMap::new();
        for step in 0..12 {
            let text = step.to_string();
            if rng.random_bool(0.2) {
                let file = files[rng.random_range(0..files.len())];
                fs::write(folder.path().join(file), &text).unwrap();
                users.insert(file, text);
                continue;
            }
            let wanted = Vec::from_iter(files.into_iter().filter(|_| rng.random_bool(0.4)).map(|file| (file, &*text)));
            let is_in_the_way = wanted.iter().any(|(file, _)| users.contains_key(file));
            assert_eq!(replace_all(folder.path(), "report", &wanted).is_err(), is_in_the_way);
            for (file, text) in &users {
                assert_eq!(fs::read_to_string(folder.path().join(file)).unwrap(), *text);
            }
        }
    }
}
