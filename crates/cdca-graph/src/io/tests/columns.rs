//! Which columns of a table are features, which is the label, and what a label can be.

use super::samples::{floats, ints, npy};
use super::*;
use crate::GivenSplit;

const ROWS: usize = 60;

type SampleColumn<'a> = (&'a str, &'a dyn Fn(usize) -> String);

fn class(node: usize) -> usize {
    node % 3
}

fn table_with(label: &dyn Fn(usize) -> String, more: &[SampleColumn]) -> SampleFiles {
    let usual: [SampleColumn; 3] =
        [("id", &|node| node.to_string()), ("label", label), ("Size", &|node| format!("{}.5", node * 7 % 11))];
    let columns = [&usual, more].concat();
    let line = |cell: &dyn Fn(&SampleColumn) -> String| Vec::from_iter(columns.iter().map(cell)).join(",") + "\n";
    let rows = String::from_iter((0..ROWS).map(|node| line(&|column| column.1(node))));
    named([("nodes.csv", line(&|column| column.0.to_owned()) + &rows), ("edges.csv", "source,target\n0,1\n".into())])
}

fn table(more: &[SampleColumn]) -> SampleFiles {
    table_with(&|node| class(node).to_string(), more)
}

fn dropping(names: &[&str]) -> Columns {
    Columns { drop: names.iter().map(|&name| name.to_owned()).collect(), ..Columns::default() }
}

#[track_caller]
fn assert_is_plain_table(data: Dataset, note: &str) {
    assert!(data.notes.iter().any(|own| own.contains(note)), "{note}: {:?}", data.notes);
    assert_eq!(data.feature_names.as_deref().unwrap(), ["Size"]);
    assert_eq!(Dataset { split: None, ..data }.fingerprint(), read(&table(&[])).unwrap().fingerprint());
}

#[test]
fn columns_that_say_nothing_of_a_node_are_left_out_with_a_note() {
    let idle: [SampleColumn; 8] = [
        ("index", &|node| (node * 37 % 101).to_string()),
        ("level_0", &|node| node.to_string()),
        ("No.", &|node| (node + 1).to_string()),
        ("node_id", &|node| format!("{node}.0")),
        ("timeset", &|_| String::new()),
        ("Remarks", &|_| "checked".into()),
        ("score", &|_| "NaN".into()),
        ("comment", &|node| ["NA", ""][node % 2].into()),
    ];
    for column in idle {
        assert_is_plain_table(read(&table(&[column])).unwrap(), column.0);
    }
}

#[test]
fn columns_that_only_look_idle_stay_features() {
    let real: [SampleColumn; 4] = [
        ("index", &|node| (node % 7).to_string()),
        ("x1", &|node| node.to_string()),
        ("test", &|node| (node % 2).to_string()),
        ("is_valid", &|node| (node % 2 == 0).to_string()),
    ];
    for column in real {
        let data = read(&table(&[column])).unwrap();
        assert_eq!((data.feature_names.unwrap(), data.split), (vec!["Size".into(), column.0.into()], None));
    }
    let late: SampleColumn = ("age", &|node| if node < 5 { String::new() } else { "40".into() });
    assert_refused(&table(&[late]), "line 2: column \"age\" has no value");
}

#[test]
fn mask_columns_are_the_given_split() {
    let expected = GivenSplit { train: (0..10).collect(), validation: (10..20).collect(), test: (20..30).collect() };
    for (names, [no, yes]) in [
        (["train_mask", "val_mask", "test_mask"], ["False", "True"]),
        (["is_train", "is_valid", "is_test"], ["0", "1"]),
        (["train_mask", "dev_mask", "test_mask"], ["0", "1"]),
        (["Train", "Validation", "Test"], ["", "1.0"]),
        (["trainMask0", "valMask0", "testMask0"], ["0", "1"]),
    ] {
        let [train, validation, test] =
            [0, 1, 2].map(|part| move |node| if node / 10 == part { yes } else { no }.into());
        let data = read(&table(&[(names[0], &train), (names[1], &validation), (names[2], &test)])).unwrap();
        assert_eq!(data.split.as_ref(), Some(&expected), "{names:?}");
        assert_is_plain_table(data, names[1]);
    }
    let all = |_| "1".to_owned();
    assert_refused(&table(&[("train_mask", &all), ("test_mask", &all)]), "line 2: node \"0\" is in two parts");
}

#[test]
fn text_is_refused_with_the_flag_that_leaves_it_out() {
    let text = |node: usize| ["north", "south"][node / 50].to_owned();
    let files = table(&[("Region", &text), ("it's $HOME", &text)]);
    assert_refused(&files, r"--set 'columns.drop=Region,it'\''s $HOME'");
    assert_is_plain_table(read_with(&files, &dropping(&["region", "it's $HOME"])).unwrap(), "Region");
    let refusal = |names: &[&str]| read_with(&files, &dropping(names)).unwrap_err().to_string();
    assert!(refusal(&["it's $HOME"]).contains("$HOME,Region'"));
    assert!(refusal(&["regoin"]).contains("which columns.drop names: the nearest is \"Region\""));
    assert!(refusal(&["label"]).contains("the labels are needed"));
}

#[test]
fn a_list_in_a_cell_is_no_decimal() {
    let pairs = |node| format!("\"{},{}\"", node % 9, 10 + node);
    let only_lists = String::from_iter((0..ROWS).map(|node| format!("{node},{},{}\n", class(node), pairs(node))));
    let with_rows = |rows: &str| with(table(&[]), "nodes.csv", format!("id,label,feat\n{rows}"));
    assert_refused(&with_rows(&only_lists), "line 2: \"0,10\" is ambiguous");
    assert_refused(&table(&[("feat", &|_| "\"[0.5, 1.0]\"".into())]), "A list needs a column for each value");
    let decimals = read(&with_rows("0,a,\"2,5\"\n1,b,\"0,0625\"\n")).unwrap();
    assert_eq!(decimals.graph.features().to_matrix(&[0, 1]).values(), [2.5, 0.0625]);
}

#[test]
fn a_copy_of_the_label_is_refused_until_it_is_left_out() {
    let copies: [SampleColumn; 3] = [
        ("target", &|node| class(node).to_string()),
        ("code", &|node| ["-1.5", "0", "7"][class(node)].into()),
        ("is_fraud", &|node| (class(node) == 2).to_string()),
    ];
    for copy in copies {
        assert_refused(&table(&[copy]), &format!("--set columns.drop={}", copy.0));
        assert_is_plain_table(read_with(&table(&[copy]), &dropping(&[copy.0])).unwrap(), copy.0);
    }
    let informative = |node| (class(node) + usize::from(node == 59)).to_string();
    assert!(read(&table(&[("hint", &informative), ("constant", &|_| "1".into())])).is_ok());

    let rows = Vec::from_iter((0..ROWS).map(|node| vec![(node % 7) as f32, class(node) as f32]));
    let arrays = npz(&Sample { rows, labels: (0..ROWS).map(class).collect(), edges: vec![(0, 1)] }.pyg_arrays());
    assert_refused(&arrays, "--set columns.drop=1");
    assert_eq!(read_with(&arrays, &dropping(&["1"])).unwrap().graph.features().to_matrix(&[5]).values(), [5.0]);
}

#[test]
fn one_word_among_numbers_is_no_label_if_it_is_known_and_is_noted_otherwise() {
    let with_word = |word: &str| read(&table_with(&|node| ["0", "1", word][class(node)].into(), &[])).unwrap();
    assert_eq!(with_word("N.A.").class_names, ["0", "1"]);
    assert!(with_word("offen").notes.iter().any(|note| note.starts_with("\"offen\" is read as a class")));
}

#[test]
fn a_quantity_or_a_name_is_no_label() {
    let labels: [&dyn Fn(usize) -> String; 4] = [
        &|node| (1000 + node * 131).to_string(),
        &|node| format!("{}.25", node % 25),
        &|node| (18 + node % 25).to_string(),
        &|node| format!("user{node}"),
    ];
    for label in labels {
        assert_refused(&table_with(label, &[]), "a quantity or a name");
    }
    assert_refused(&table_with(&|_| String::new(), &[]), "no node has a label");
    assert_eq!(read(&table_with(&|node| (node / 2).to_string(), &[])).unwrap().class_names.len(), 30);
    let gephi = read(&table_with(labels[3], &[("timeset", &|_| String::new())])).unwrap();
    assert!(gephi.notes.iter().any(|note| note.contains("columns.label")));
}

#[test]
fn a_setting_chooses_the_label() {
    let choosing = |label: &str| Columns { label: label.into(), ..Columns::default() };
    let files = table_with(&|node| format!("user{node}"), &[("Kind", &|node| class(node).to_string())]);
    assert_is_plain_table(read_with(&files, &choosing("kind")).unwrap(), "columns.label");
    assert!(read_with(&files, &choosing("knid")).unwrap_err().to_string().contains("the nearest is \"Kind\""));
    assert_refused(&with(files, "nodes.csv", "id,kind,x\n0,a,1\n"), "--set columns.label=NAME");

    let arrays = npz(&with(Sample::default().pyg_arrays(), "topic.npy", npy("<i4", &[4], &ints([1, 1, 1, 0]))));
    assert_eq!(read_with(&arrays, &choosing("topic")).unwrap().labels, [1, 1, 1, 0].map(Some));
    assert!(read_with(&Sample::default().ogb(), &choosing("topic")).is_err());
}

#[test]
fn labels_mean_the_same_in_every_format() {
    let sample = Sample::default();
    for (labels, expected) in [
        (["-1", "1", "1", "-1"], "-1 1 1 -1"),
        (["-1.0", "1.0", "", "1"], "-1 1 _ 1"),
        (["-1", "0", "1", "0"], "_ 0 1 0"),
        (["2", "unknown", "1", "NA"], "2 _ 1 _"),
        (["1.000000e+00", "0.0", "2.0000", ""], "1 0 2 _"),
    ] {
        let lines = |form: &dyn Fn(usize) -> String| Vec::from_iter((0..4).map(form));
        let numbers = labels.map(|label| label.parse().unwrap_or(f32::NAN));
        let class_map = lines(&|node| format!("\"{node}\": \"{}\"", labels[node])).join(",");
        for files in [
            with(
                sample.csv(),
                "nodes.csv",
                format!("id,label,x\n{}", lines(&|node| format!("{node},{},1\n", labels[node])).concat()),
            ),
            with(sample.ogb(), "raw/node-label.csv", labels.join("\n") + "\n"),
            with(sample.graphsaint(), "class_map.json", format!("{{{class_map}}}")),
            npz(&with(sample.pyg_arrays(), "y.npy", npy("<f4", &[4], &floats(numbers)))),
        ] {
            let data = read(&files).unwrap();
            let names = data.labels.iter().map(|label| label.map_or("_", |class| &data.class_names[class]));
            assert_eq!(Vec::from_iter(names).join(" "), expected);
        }
    }
}

#[test]
fn a_class_in_two_unicode_forms_is_one_class() {
    let data = read(&table_with(&|node| ["caf\u{e9}", "cafe\u{301}", "shop"][class(node)].into(), &[])).unwrap();
    assert_eq!((data.class_sizes(), data.class_names), (vec![40, 20], vec!["caf\u{e9}".into(), "shop".into()]));
}

#[test]
fn an_id_may_be_written_as_a_float_in_either_file() {
    let edges = |text: &str| read(&with(table(&[]), "edges.csv", format!("source,target\n{text}\n")));
    for text in ["0.0,1.0", "0.000000e+00,1.000000e+00"] {
        assert!(edges(text).unwrap().graph.adjacency().edges().eq([(0, 1)]));
    }
    assert!(edges("0.5,1").is_err() && edges("00,1").is_err());
    assert!(edges("1,60").unwrap_err().to_string().contains("seem to count from 1"));
    let floats = with(table(&[]), "nodes.csv", "id,label,x\n1.0,a,1\n0.0,b,2\n");
    let data = read(&floats).unwrap();
    assert!(data.graph.adjacency().receives(0, 1));
    assert_eq!(data.node_names.unwrap(), ["1", "0"]);
}

#[test]
fn rows_of_totals_and_of_units_are_no_nodes() {
    let nodes = |rows: &str| with(table(&[]), "nodes.csv", format!("id,label,x,y\n{rows}"));
    assert_refused(&nodes("0,1,2,3\n1,0,2,3\nTotal,1,4,6\n"), "line 4: \"Total\" looks like a row of totals");
    assert_refused(&nodes(",-,kg,-\n0,1,2,3\n1,0,2,3\n"), "a row of units");
}
