//! Cargo builds a package's binary only for that package's own tests, so the end-to-end tests rely on this one too.

use std::process::Command;

fn help(command: Option<&str>) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_cdca")).args(command).arg("--help").output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_command_has_examples() {
    let overview = help(None);
    let listed = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let commands = Vec::from_iter(listed.filter(|command| *command != "help"));
    assert!(overview.contains("Examples:") && commands.contains(&"run"), "{overview}");
    for command in commands {
        let text = help(Some(command));
        assert!(
            text.split_once("Examples:").is_some_and(|(_, examples)| examples.contains(&format!("cdca {command}"))),
            "{text}"
        );
    }
}
