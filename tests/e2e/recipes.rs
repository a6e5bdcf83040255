//! The recipes for other formats, run as `docs/data.md` prints them.

use crate::sandbox::{Sandbox, stdout};

const DOCS: &str = include_str!("../../docs/data.md");
const WRITE_INPUTS: &str = include_str!("../other_formats.py");

#[test]
#[ignore = "needs CDCA_PYTHON, a Python with PyTorch Geometric, pandas, SciPy and NetworkX"]
fn each_format_is_refused_with_its_recipe_which_converts_it() {
    let python = std::env::var_os("CDCA_PYTHON").expect("CDCA_PYTHON is not set");
    let section = DOCS.split("\n## ").find(|section| section.starts_with("Other formats")).unwrap();
    let sandbox = Sandbox::new();
    stdout(sandbox.program(&python).args(["-c", WRITE_INPUTS]));
    let expected = cdca_graph::load(sandbox.path("expected.npz").to_str().unwrap()).unwrap();
    let all = Vec::from_iter(0..expected.graph.nodes());

    for recipe in section.split("\n### ").skip(1) {
        let title = recipe.lines().next().unwrap();
        let folder = title.replace(' ', "-");
        sandbox.refuses(&format!("inspect {folder}"), 2, &[&format!("recipe \"{title}\"")]);

        let script = recipe.split("```").nth(1).unwrap().strip_prefix("python").unwrap();
        stdout(sandbox.program(&python).current_dir(sandbox.path(&folder)).args(["-c", script]));
        let output = sandbox.files(&folder).into_iter().find(|path| path.file_stem().unwrap() == "converted");
        let converted = cdca_graph::load(output.unwrap().to_str().unwrap()).unwrap();
        assert_eq!(converted.graph.adjacency(), expected.graph.adjacency(), "{title}");
        assert_eq!(converted.labels, expected.labels, "{title}");
        if title != "No features" {
            assert_eq!(
                converted.graph.features().to_matrix(&all),
                expected.graph.features().to_matrix(&all),
                "{title}"
            );
        }
    }
}
