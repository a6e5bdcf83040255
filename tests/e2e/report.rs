//! `cdca report`, and its page in a browser.

use serde_json::{Value, json};

use crate::sandbox::{BRIEF, Sandbox, stdout};

const HOSTILE: &str = "<script>document.title='run'</script>";

/// Results of a part of the paper's table 2 on `demo`, and of a user's own sweep.
fn with_results() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("table2.toml", "grid.attack = ['sba', 'gta', 'cdca-plus']");
    sandbox.stdout("sweep table2.toml --quick --out results");
    let own = format!("title = {HOSTILE:?}\n[[variant]]\nlabel = {HOSTILE:?}\ngrid.attack.size = [1, 2]");
    sandbox.write("own.toml", own);
    sandbox.stdout(&format!("sweep own.toml --out results {BRIEF}"));
    sandbox
}

#[test]
fn a_changed_setting_is_shown_and_takes_the_papers_words_away() {
    let sandbox = Sandbox::new();
    sandbox.write("table2.toml", include_str!("../../configs/table2.toml"));
    let flags =
        "--quick --seeds 1 --set victim=gat --set victim.epochs=5 --set attack.rounds=1 --set attack.benign_epochs=5";
    let table = sandbox.stdout(&format!("sweep table2.toml {flags} --out results"));
    sandbox.stdout("report results");
    for text in [table, sandbox.read("results/report/report.md")] {
        assert!(text.contains("rounds = 1") && text.contains("gat (epochs = 5)"), "{text}");
        assert!(text.contains("table2, with other settings"), "{text}");
        assert!(["Table 2", "a GCN", "claims"].iter().all(|words| !text.contains(words)), "{text}");
    }
}

#[test]
fn a_report_has_every_format_and_its_markdown_stands_alone() {
    let sandbox = with_results();
    assert!(sandbox.stdout("report results --out out").trim().ends_with("report.html"));
    assert!(sandbox.read("out/tables/table2.csv").contains("demo (synthetic),cdca-plus (cdca extension),"));
    assert!(sandbox.read("out/tables/own.tex").contains(r"\label{tab:own}"));
    assert!(sandbox.read("out/report.md").contains("## Which claims hold"));

    sandbox.stdout("report results --markdown docs/results.md");
    let markdown = sandbox.read("docs/results.md");
    assert_eq!((&markdown, sandbox.files("docs").len()), (&sandbox.read("out/report.md"), 2));
    let images = Vec::from_iter(markdown.lines().filter_map(|line| line.strip_suffix(')')?.split_once("](")));
    assert_eq!(images.len(), sandbox.files("docs/figures").len());
    assert!(images.iter().all(|(_, path)| sandbox.read(&format!("docs/{path}")).starts_with("<svg")));
}

#[test]
fn packed_results_give_the_same_report_and_replace_no_other_file() {
    let sandbox = with_results();
    sandbox.stdout("pack results --out packed/results.json.gz");
    sandbox.stdout("report results");
    assert!(sandbox.stdout("report packed/results.json.gz").contains("packed/report"));
    let text = sandbox.read("packed/report/report.md");
    assert!(text.split("\n## ").nth(1).unwrap().starts_with("Findings") && text.contains("![opening]"));
    let [packed, stored] = ["packed", "results"].map(|folder| sandbox.table(&format!("{folder}/report/runs.csv")));
    assert_eq!(packed.len(), stored.len());
    for (packed, stored) in packed.iter().zip(&stored) {
        for (key, value) in stored.iter().filter(|(key, _)| *key != "seconds") {
            match value.parse::<f64>() {
                Ok(value) => assert!((packed[key].parse::<f64>().unwrap() - value).abs() <= 5.1e-4, "{key}"),
                Err(_) => assert_eq!(packed[key], *value),
            }
        }
    }
    let picture = "report/figures/neighbourhood-1-1.svg";
    assert_eq!(sandbox.read(&format!("packed/{picture}")), sandbox.read(&format!("results/{picture}")));

    sandbox.refuses("pack results --out own.toml", 2, &["own.toml", "not replaced"]);
    sandbox.refuses("report own.toml", 2, &["own.toml", "cdca pack"]);
}

#[test]
fn a_folder_without_results_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("empty/notes.txt", "");
    sandbox.refuses("report empty", 2, &["empty", "no results"]);
}

/// The report has no script of its own, so this page loads it in a frame and writes down what the browser made of it.
const INSPECTOR: &str = r#"<pre id="seen"></pre><iframe width="1280" height="800"></iframe><script>
const frame = document.querySelector("iframe");
frame.onload = () => {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  seen.textContent = JSON.stringify({
    title: page.title,
    outsideParts: all("script, link, [src]").length,
    brokenLinks: all("a").filter(link => !page.querySelector(link.getAttribute("href"))).length,
    scrollsSideways: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    drawnPictures: all("svg").filter(svg => svg.getBBox().width > 300 && svg.querySelector("circle, polygon")).length,
    attacks: all("table#table2 tbody tr").length,
    bestIsBold: frame.contentWindow.getComputedStyle(page.querySelector("td.best")).fontWeight == 700,
    hostileTextIn: ["h2", "td", "svg text"].filter(tag => all(tag).some(node => node.textContent.includes(HOSTILE))),
  });
};
frame.srcdoc = REPORT;
</script>"#;

#[test]
#[cfg(unix)]
#[ignore = "needs chromium on the PATH"]
fn the_page_renders_in_chromium_and_a_users_text_stays_text() {
    use std::os::unix::fs::MetadataExt;

    let sandbox = with_results();
    sandbox.stdout("report results");
    let in_script = |text: &str| json!(text).to_string().replace('<', r"\u003c");
    let report = in_script(&sandbox.read("results/report/report.html"));
    sandbox.write("inspector.html", INSPECTOR.replace("HOSTILE", &in_script(HOSTILE)).replace("REPORT", &report));

    let mut chromium = sandbox.program("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--dump-dom"]);
    // Chromium does not start as root with its sandbox on.
    let is_root = sandbox.path("inspector.html").metadata().unwrap().uid() == 0;
    chromium.args(is_root.then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
    let dom = stdout(chromium.arg(format!("file://{}", sandbox.path("inspector.html").display())));

    let seen = dom.split_once(r#"<pre id="seen">"#).and_then(|(_, rest)| rest.split_once("</pre>")).unwrap().0;
    let expected = json!({
        "title": "CDCA results",
        "outsideParts": 0,
        "brokenLinks": 0,
        "scrollsSideways": false,
        // A chart for each sweep, and a neighbourhood for GTA and for each of the user's configs.
        "drawnPictures": 6,
        "attacks": 3,
        "bestIsBold": true,
        "hostileTextIn": ["h2", "td", "svg text"],
    });
    assert_eq!(serde_json::from_str::<Value>(seen).unwrap(), expected);
}
