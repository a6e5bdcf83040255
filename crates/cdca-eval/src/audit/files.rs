//! The files of an audit.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::Findings;
use crate::EvalError;
use crate::outputs::Outputs;

/// The name of the page.
pub const PAGE: &str = "audit.html";
/// The name of the JSON.
pub const JSON: &str = "audit.json";

/// Writes `page` and the JSON of `findings` into `folder`.
pub fn write(findings: &Findings, page: &str, folder: &Path) -> Result<(), EvalError> {
    let mut outputs = outputs(folder)?;
    outputs.write(PAGE, page.as_bytes())?;
    outputs.write(JSON, format!("{:#}\n", findings.to_json()).as_bytes())
}

/// Opens `folder` for both files. It is refused if one of the user's own is in their place.
pub fn outputs(folder: &Path) -> Result<Outputs, EvalError> {
    let mut outputs = Outputs::open(folder, "audit");
    let json: Value = serde_json::from_slice(&fs::read(folder.join(JSON)).unwrap_or_default()).unwrap_or_default();
    if json["format_version"] == 1 && json["evidence_needed"].is_number() && json["suspects"].is_array() {
        let is_its_page = |page: String| page.contains("<title>Audit of ") && page.ends_with("</html>");
        outputs.adopt(PAGE, |path| fs::read_to_string(path).is_ok_and(is_its_page))?;
        outputs.adopt(JSON, |_| true)?;
    }
    outputs.check([PAGE, JSON]).map(|()| outputs)
}
