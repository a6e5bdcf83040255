//! Any text as something that pdfLaTeX sets without further packages.

use unicode_normalization::UnicodeNormalization;

/// From α to ω, in the order of Unicode.
const GREEK: [&str; 25] = [
    r"\alpha",
    r"\beta",
    r"\gamma",
    r"\delta",
    r"\varepsilon",
    r"\zeta",
    r"\eta",
    r"\theta",
    r"\iota",
    r"\kappa",
    r"\lambda",
    r"\mu",
    r"\nu",
    r"\xi",
    "o",
    r"\pi",
    r"\rho",
    r"\varsigma",
    r"\sigma",
    r"\tau",
    r"\upsilon",
    r"\varphi",
    r"\chi",
    r"\psi",
    r"\omega",
];
/// Each combining mark with the command that sets it.
const ACCENTS: [(char, &str); 12] = [
    ('\u{300}', "`"),
    ('\u{301}', "'"),
    ('\u{302}', "^"),
    ('\u{303}', "~"),
    ('\u{304}', "="),
    ('\u{306}', "u"),
    ('\u{307}', "."),
    ('\u{308}', "\""),
    ('\u{30a}', "r"),
    ('\u{30b}', "H"),
    ('\u{30c}', "v"),
    ('\u{327}', "c"),
];

pub fn escape(text: &str) -> String {
    let escaped: String = text.nfc().map(escape_one).collect();
    // Two hyphens would become a dash.
    escaped.replace("--", "-{}-")
}

fn escape_one(character: char) -> String {
    let command = match character {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => return format!(r"\{character}"),
        // At the start of a row, these would be read as options of the line break before it.
        '[' | ']' | '*' => return format!("{{{character}}}"),
        'α'..='ω' => return format!("${}$", GREEK[character as usize - 'α' as usize]),
        '\\' => r"\textbackslash{}",
        '~' => r"\textasciitilde{}",
        '^' => r"\textasciicircum{}",
        '<' => r"\textless{}",
        '>' => r"\textgreater{}",
        '|' => r"\textbar{}",
        '"' => r#"\texttt{\char34}"#,
        '–' => r"\textendash{}",
        '±' => r"$\pm$",
        '−' => "$-$",
        '×' => r"$\times$",
        '≤' => r"$\leq$",
        '≥' => r"$\geq$",
        '→' => r"$\rightarrow$",
        'Δ' => r"$\Delta$",
        '†' => r"$^\dagger$",
        '‡' => r"$^\ddagger$",
        _ if character.is_control() => " ",
        _ if character.is_ascii() || "ßæÆœŒøØłŁ—‘’“”…§".contains(character) => {
            return character.into();
        }
        _ => return accented(character).unwrap_or_else(|| format!("{{[}}U+{:04X}{{]}}", character as u32)),
    };
    command.into()
}

fn accented(character: char) -> Option<String> {
    let [letter, mark] = Vec::from_iter([character].into_iter().nfd())[..] else { return None };
    let (_, command) = ACCENTS.iter().find(|(known, _)| *known == mark)?;
    letter.is_ascii_alphabetic().then(|| format!(r"\{command}{{{letter}}}"))
}
