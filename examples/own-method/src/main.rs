//! Every command of `cdca`, with four more methods. Try `own-method list` and `own-method sweep sweep.toml`.

mod attack;
mod defense;
mod loss_term;
mod victim;

#[global_allocator]
static ALLOCATOR: cdca_cli::Allocator = cdca_cli::ALLOCATOR;

fn main() -> std::process::ExitCode {
    let mut registry = cdca_eval::Registry::default();
    registry.attacks.push(attack::kind());
    registry.attacks.push(loss_term::kind());
    registry.defenses.push(defense::kind());
    registry.victims.push(victim::kind());
    cdca_cli::main(&registry)
}
