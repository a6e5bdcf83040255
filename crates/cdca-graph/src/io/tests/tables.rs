use proptest::prelude::*;

use super::*;

const NODES: &str = "id,label,split,a,b\nann,red,train,1.5,0\nbob,blue,val,0.25,-2\ncy,,,0,1\ndee,red,test,1,1\n";
const EDGES: &str = "source,target\nann,bob\ncy,dee\n";

fn folder(nodes: impl Into<Vec<u8>>) -> SampleFiles {
    with(named([("edges.csv", EDGES)]), "nodes.csv", nodes)
}

fn clean() -> String {
    read(&folder(NODES)).unwrap().fingerprint()
}

#[test]
fn ids_classes_and_the_split_are_the_users_own() {
    let data = read(&folder(NODES)).unwrap();
    assert_eq!(data.node_names.unwrap(), ["ann", "bob", "cy", "dee"]);
    assert_eq!(data.class_names, ["blue", "red"]);
    assert_eq!(data.labels, [Some(1), Some(0), None, Some(1)]);
    assert_eq!(data.split, Some(crate::GivenSplit { train: vec![0], validation: vec![1], test: vec![3] }));
    assert_eq!(data.graph.features().to_matrix(&[0, 1]).values(), [1.5, 0.0, 0.25, -2.0]);
}

#[test]
fn the_first_fault_among_many_edges_is_the_one_that_is_named() {
    for good_rows in [0, 3, 511, 512, 700] {
        let edges = format!("source,target\n{}ann,eve\nann,bob,spill\n", "cy,dee\n".repeat(good_rows));
        let expected = format!("line {}: nodes.csv has no node with the id \"eve\"", good_rows + 2);
        assert_refused(&with(named([("nodes.csv", NODES)]), "edges.csv", edges), &expected);
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn how_a_table_is_saved_changes_neither_the_graph_nor_the_line_of_a_fault(
        separator in prop::sample::select(&[",", ";", "\t", "|", " , "][..]),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        [title, capitals, quotes, gaps, mark, utf16, last_end]: [bool; 7],
    ) {
        let saved = |table: &str| {
            let mut lines = if title { vec!["My graph, 2024".to_owned(), String::new()] } else { Vec::new() };
            for (at, line) in table.lines().enumerate() {
                let line = if at == 0 && capitals { line.to_uppercase() } else { line.to_owned() };
                let cells = line.split(',').map(|cell| if quotes { format!("\"{cell}\"") } else { cell.to_owned() });
                lines.extend(gaps.then(|| [String::new(), separator.repeat(2)]).into_iter().flatten());
                lines.push(Vec::from_iter(cells).join(separator));
            }
            let text = [if mark || utf16 { "\u{feff}" } else { "" }, &lines.join(line_end)].concat();
            let text = text + if last_end { line_end } else { "" };
            (if utf16 { text.encode_utf16().flat_map(u16::to_le_bytes).collect() } else { text.into_bytes() }, lines.len())
        };
        prop_assert_eq!(read(&with(folder(saved(NODES).0), "edges.csv", saved(EDGES).0)).unwrap().fingerprint(), clean());
        let (faulty, last_line) = saved(&NODES.replace("test,1", "test,x"));
        let name = if capitals { "A" } else { "a" };
        assert_refused(&folder(faulty), &format!("nodes.csv, line {last_line}: column {name:?} holds \"x\""));
    }
}

#[test]
fn other_programs_habits_give_the_clean_result() {
    let numbered =
        |(at, line): (usize, &str)| format!("{},{line}\n", if at == 0 { String::new() } else { at.to_string() });
    for nodes in [
        NODES.replace(',', ";").replace('.', ","),
        NODES.replace('\n', ",\n"),
        NODES.replace("cy,,,", "cy,NaN,NA,"),
        NODES.replace("test,1,1", "Test,TRUE,1e0"),
        NODES.lines().enumerate().map(numbered).collect(),
        format!("# {NODES}"),
    ] {
        assert_eq!(read(&folder(&*nodes)).unwrap().fingerprint(), clean(), "{nodes}");
    }
}

#[test]
fn numbers_as_labels_keep_their_meaning() {
    let classes = |[a, b, c, d]: [&str; 4]| {
        let data = read(&folder(format!("id,label,x\nann,{a},1\nbob,{b},1\ncy,{c},1\ndee,{d},1\n"))).unwrap();
        Vec::from_iter(data.labels.iter().map(|label| label.map_or("_", |class| &data.class_names[class]))).join(" ")
    };
    assert_eq!(classes(["1.0", "NA", "0", "-1"]), "1 _ 0 _");
    assert_eq!(classes(["-1", "1", "1", ""]), "-1 1 1 _");
    assert_eq!(classes(["01", "1", "10", "2"]), "01 1 10 2");
}

#[test]
fn what_is_wrong_or_ambiguous_is_refused_with_its_line() {
    for (from, to, expected) in [
        ("dee,", "ann,", "line 5: the id \"ann\" is in line 2 too"),
        ("dee,", "eve,", "edges.csv, line 3: nodes.csv has no node with the id \"dee\""),
        ("0.25,-2", "0.25", "line 3: has 4 cells, but the header has 5"),
        ("0.25", "0,25", "line 3: has 6 cells, but the header has 5"),
        ("0.25", "", "line 3: column \"a\" is empty"),
        ("0.25", "inf", "line 3: column \"a\" holds \"inf\""),
        ("0.25", "\"1,200\"", "line 3: column \"a\" holds \"1,200\", but earlier numbers"),
        ("blue", "\"blue", "a cell runs over the end of the line"),
        ("blue", "NA", "line 3: the label \"NA\" may be a class or a gap"),
        ("blue", "Red.", "line 3: the labels \"Red.\" and \"red\" look like one class"),
        (",val,", ",2,", "test or empty. Correct it, or leave the column out with --set columns.drop=split"),
        ("label", "kind", "line 1: expected a header with the columns id and label"),
        ("id,", "node_id,", "rename the columns"),
        (",a,", ",Label,", "line 1: two columns are called label"),
        (",a,", ",,", "line 2: column 4 holds a value, but has no name"),
        ("cy,", "Total,", "line 4: \"Total\" looks like a row of totals"),
    ] {
        assert_refused(&folder(NODES.replacen(from, to, 1)), expected);
    }
    for number in ["1,234", "1.234"] {
        assert_refused(&folder(format!("id;label;x\nann;a;{number}\n")), "line 2: \"1");
    }
    assert_refused(&folder(*b"id,label,x\nann,caf\xe9,1\n"), "line 2: is not UTF-8");
}

#[test]
fn an_id_is_the_same_in_either_unicode_form() {
    let files = with(folder(NODES.replace("bob", "bo\u{308}b")), "edges.csv", EDGES.replace("bob", "b\u{f6}b"));
    assert!(read(&files).unwrap().graph.adjacency().receives(0, 1));
}
